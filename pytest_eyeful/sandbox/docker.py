"""The sandbox for hostile code: a container with no network and no capabilities."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docker
from docker.types import LogConfig, Mount

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.sandbox import engine
from pytest_eyeful.sandbox.policy import RUNTIME, Policy
from pytest_eyeful.sandbox.protocol import MEBIBYTE, GatewayAddress, Job, Outcome, Sandbox

_FORWARDER = Path(__file__).resolve().with_name("forwarder.py")


class Docker(Sandbox):
    """A job without an image runs on the host's own runtime, mounted read-only in an empty one."""

    kind = "docker"

    def image_id(self, image: str) -> str:
        with engine.errors_explained():
            return engine.image_id(image)

    def run(self, job: Job) -> Outcome:
        with engine.errors_explained(), contextlib.ExitStack() as stack:
            network = stack.enter_context(self._network(job.gateway)) if job.gateway else "none"
            places = {str(job.scratch): job.scratch, **job.mounts}
            container = self._container(
                job.image,
                job.policy,
                [Mount(place, str(folder), "bind") for place, folder in places.items()],
                entrypoint=list(job.argv) or None,
                working_dir=str(job.cwd) if job.argv else None,
                environment=job.environment(),
                network_mode=network,
            )
            return self._supervise(stack.enter_context(container), job)

    @contextlib.contextmanager
    def _container(
        self, image: str | None, policy: Policy, mounts: list[Mount], **options: Any
    ) -> Iterator[Any]:
        container = engine.client().containers.create(
            engine.image_id(image),
            mounts=[*_mounts(policy, with_runtime=image is None), *mounts],
            tmpfs={"/tmp": "mode=1777,exec"},
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            user=f"{os.geteuid()}:{os.getegid()}",
            mem_limit=self.memory_mb * MEBIBYTE,
            memswap_limit=self.memory_mb * MEBIBYTE,
            pids_limit=self.processes,
            log_config=LogConfig(type="none"),
            labels={engine.OWNER: engine.owner()},
            use_config_proxy=False,
            **options,
        )
        try:
            yield container
        finally:
            engine.remove(engine.client(), container.id)

    @contextlib.contextmanager
    def _network(self, gateway: GatewayAddress) -> Iterator[str]:
        """Run the forwarder in a second container, so the job's image needs nothing of ours."""
        python = Path(sys.executable).resolve()
        argv = [str(python), "-I", "-S", str(_FORWARDER), str(gateway.port), "/door"]
        policy = Policy(read=(Path(sys.base_prefix), _FORWARDER))
        mounts = [Mount("/door", str(gateway.socket), "bind")]
        with self._container(None, policy, mounts, entrypoint=argv, network_mode="none") as sidecar:
            with contextlib.closing(sidecar.attach(stream=True)) as output:
                sidecar.start()
                if not (said := next(output, b"")).startswith(b"ready"):
                    raise EyefulError(f"The gateway's forwarder did not start: {said!r}")
            yield f"container:{sidecar.id}"

    def _supervise(self, container: Any, job: Job) -> Outcome:
        limits: list[str] = []

        def stop(limit: str) -> None:
            limits.append(limit)
            with contextlib.suppress(docker.errors.APIError):  # it has just ended
                container.kill()

        stdout, stderr = bytearray(), bytearray()
        deadline = threading.Timer(job.timeout, stop, ["time"])
        with contextlib.closing(container.attach(stream=True, demux=True)) as output:
            try:
                container.start()
            except docker.errors.APIError as error:
                if "exec: " not in str(error.explanation):
                    raise
                return Outcome(127, "", f"cannot run it: {error.explanation}", 0.0)
            started = time.monotonic()
            deadline.start()
            try:
                for out, err in output:
                    if len(stdout) + len(stderr) <= self.output_mb * MEBIBYTE:
                        stdout += out or b""
                        stderr += err or b""
                    elif not limits:
                        # The engine waits for its output to be read, so another thread kills.
                        limits.append("output")
                        threading.Thread(target=stop, args=["output"]).start()
                exit_code = container.wait()["StatusCode"]
            finally:
                deadline.cancel()
        seconds = time.monotonic() - started
        container.reload()
        if container.attrs["State"]["OOMKilled"]:  # a timeout exits with 137 too
            limits.append("memory")
        texts = (stdout.decode(errors="replace"), stderr.decode(errors="replace"))
        limit = next(iter(limits), None)
        return Outcome(exit_code, *texts, seconds, self.overrun(limit, job), limit == "time")


def _mounts(policy: Policy, *, with_runtime: bool) -> list[Mount]:
    """Bind grants read-only, and cover over what is hidden within them."""
    unwanted = () if with_runtime else {os.path.realpath(path) for path in RUNTIME}
    rules = {p: seen for p, seen in policy.rules.items() if os.path.exists(p) and p not in unwanted}
    sources = {path: path for path in rules}
    # Names like /bin and /lib64 are often links. What they lead to is mounted there as well.
    for name in (*(RUNTIME if with_runtime else ()), *policy.read):
        real = Path(os.path.realpath(name))
        if name != real and not any(rules.get(str(parent)) for parent in name.parents):
            inside = (Path(path) for path in rules if Path(path).is_relative_to(real))
            sources |= {str(name / path.relative_to(real)): str(path) for path in inside}
    mounts = []
    shown: dict[Path, bool] = {}
    for place, source in sorted(sources.items()):
        inherited = next((shown[above] for above in Path(place).parents if above in shown), False)
        shown[Path(place)] = readable = rules[source]
        if readable == inherited:
            continue
        if readable or not os.path.isdir(source):
            mounts.append(Mount(place, source if readable else os.devnull, "bind", read_only=True))
        else:
            mounts.append(Mount(place, None, "tmpfs", tmpfs_size=4096, tmpfs_mode=0o111))
    return mounts
