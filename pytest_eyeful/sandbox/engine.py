"""The Docker engine, its images, and the removal of containers that outlive their run."""

import atexit
import contextlib
import functools
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import docker

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.text import one_line

OWNER = "pytest-eyeful.owner"
_EMPTY_IMAGE = "pytest-eyeful-empty:1"
_JANITOR = (
    "import sys; sys.stdin.read(); "
    "from pytest_eyeful.sandbox.engine import docker, remove_orphans; "
    "remove_orphans(docker.from_env(), also=sys.argv[1])"
)


@contextlib.contextmanager
def errors_explained() -> Iterator[None]:
    try:
        yield
    except (docker.errors.DockerException, OSError) as error:  # requests' are OSErrors
        raise EyefulError(f"Docker failed: {one_line(str(error), 300)}.") from None


@functools.cache
def client() -> Any:
    engine = docker.from_env(timeout=120)
    remove_orphans(engine)
    # It wakes when our end of the pipe closes, even if we are killed.
    janitor = subprocess.Popen(
        [sys.executable, "-c", _JANITOR, owner()],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(janitor.communicate)
    atexit.register(janitor.kill)
    return engine


def owner(pid: int | None = None) -> str:
    """A process id means something only on its own host, in its own namespace."""
    namespace = os.stat("/proc/self/ns/pid").st_ino
    return f"{socket.gethostname()}/{namespace}/{pid or os.getpid()}"


def remove_orphans(engine: Any, also: str = "") -> None:
    """Remove the containers of dead runs of this machine, and no others."""
    for container in engine.api.containers(all=True, filters={"label": OWNER}):
        label = container["Labels"][OWNER]
        pid = label.rpartition("/")[2]
        dead = pid.isdigit() and label == owner(int(pid)) and not os.path.exists(f"/proc/{pid}")
        if dead or label == also:
            remove(engine, container["Id"])


def remove(engine: Any, container: str) -> None:
    with contextlib.suppress(docker.errors.APIError):  # someone else is removing it
        engine.api.remove_container(container, force=True, v=True)


@functools.cache
def image_id(name: str | None) -> str:
    """The image `name`, pulled if it is absent. None is an image with nothing in it."""
    engine = client()
    try:
        return str(engine.images.get(name or _EMPTY_IMAGE).id)
    except docker.errors.ImageNotFound:
        if name is None:
            engine.api.import_image_from_data(bytes(10240), *_EMPTY_IMAGE.split(":"))
            return str(engine.images.get(_EMPTY_IMAGE).id)
    try:
        return str(engine.images.pull(name).id)
    except docker.errors.APIError as error:
        raise EyefulError(
            f"Cannot pull the image {name}: {one_line(str(error.explanation))}. "
            "Build it, or log in to its registry."
        ) from None
