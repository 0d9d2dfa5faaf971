"""Packs a repository so that another with mostly the same files gets mostly the same packs."""

import shutil
import zlib
from pathlib import Path

from pytest_eyeful.repo import git

_OBJECTS_IN_A_PACK = 2048
"""On average. Smaller packs are equal more often, and fewer make each review's copy quicker."""


def repack(repository: Path, head: str) -> None:
    """Leave only the objects that `head` reaches.

    A pack ends at a path that its hash picks, so a file that changes, comes or goes alters only
    the pack that it is in.
    """
    packs: list[list[bytes]] = [[]]
    for line in git.run(repository, "rev-list", "--objects", head).split(b"\n")[:-1]:
        packs[-1].append(line + b"\n")
        if (path := line.partition(b" ")[2]) and zlib.crc32(path) % _OBJECTS_IN_A_PACK == 0:
            packs.append([])
    objects, new = repository / ".git/objects", repository / ".git/new-objects"
    (new / "pack").mkdir(parents=True)
    same_bytes = ("--threads=1", "--no-reuse-delta")
    for lines in filter(None, packs):
        name = ".git/new-objects/pack/pack"
        git.run(repository, "pack-objects", "-q", *same_bytes, name, feed=b"".join(lines))
    shutil.rmtree(objects)
    new.rename(objects)
