"""What every back end is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from pytest_eyeful.model import Audit
from pytest_eyeful.sandbox.policy import Policy

MEBIBYTE = 1 << 20


@dataclass(frozen=True)
class GatewayAddress:
    """The gateway, as a port on the host's loopback and as a unix socket."""

    port: int
    socket: Path


@dataclass(frozen=True)
class Job:
    argv: tuple[str, ...]
    scratch: Path
    """The only place it may write."""
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)
    timeout: float = 60
    gateway: GatewayAddress | None = None
    image: str | None = None
    mounts: Mapping[str, Path] = field(default_factory=dict)
    """Where else folders of the scratch space appear inside `image`."""

    def environment(self) -> dict[str, str]:
        path = {} if self.image else {"PATH": "/usr/local/bin:/usr/bin:/bin"}
        return {
            **path,
            "HOME": str(self.scratch / "home"),
            "TMPDIR": str(self.scratch / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            **self.env,
        }


@dataclass(frozen=True)
class Seen:
    """Real paths outside a job's scratch space, each with its stamp when the job came to it."""

    reads: Mapping[str, str]
    probes: Mapping[str, str] = field(default_factory=dict)
    """Paths that it only looked up, such as to see whether they exist."""


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    stdout: str
    stderr: str
    seconds: float
    stopped: str | None = None
    """The limit that ended it, as the rest of a sentence."""
    timed_out: bool = False
    audit: Audit | None = None
    seen: Seen | None = None
    """Both are None where the back end cannot see reads."""


@dataclass(frozen=True, kw_only=True)
class Sandbox:
    """Runs jobs. Its own failures are exceptions; a job's are outcomes."""

    kind: ClassVar[str]
    sees_reads: ClassVar[bool] = False
    memory_mb: int = 4096
    processes: int = 512
    output_mb: int = 16

    def run(self, job: Job) -> Outcome:
        raise NotImplementedError

    def image_id(self, image: str) -> str:
        """Return what the name of an image stands for now, since a tag can move."""
        return image

    def limited(
        self,
        *,
        memory_mb: int | None = None,
        processes: int | None = None,
        output_mb: int | None = None,
    ) -> Self:
        """Return this sandbox with other limits."""
        return replace(
            self,
            memory_mb=memory_mb or self.memory_mb,
            processes=processes or self.processes,
            output_mb=output_mb or self.output_mb,
        )

    def overrun(self, limit: str | None, job: Job) -> str | None:
        """Describe the limit that `job` ran into."""
        return {
            None: None,
            "time": f"timed out after {job.timeout:g} s",
            "memory": f"used more than {self.memory_mb} MB of memory",
            "processes": f"started more than {self.processes} processes",
            "paths": "opened more paths outside its checkout than can be audited",
            "output": f"wrote more than {self.output_mb} MB of output",
        }[limit]
