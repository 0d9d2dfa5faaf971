"""What subjects of one large repository take in the cache, with and without sharing.

Usage: python perf/cache_size.py [FILES]
"""

import contextlib
import random
import resource
import sys
from pathlib import Path
from unittest import mock

from pytest_eyeful.context import Context
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.repo import checkouts, git, packs
from pytest_eyeful.sandbox.protocol import Sandbox
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.contents import disk_use
from pytest_eyeful.subjects.commits import Commits, build

EDITS = {"first": 0, "next commit": 0, "after 1,000 scattered edits": 1000}
"""The files that change between one subject and the next. Each subject changes three."""


def generate(repository: Path, files: int) -> None:
    """Files of 30 lines, 50 to a folder. Each subject has the tags baseN and headN."""
    chance, stream = random.Random(0), []

    def commit(tag: str, numbers: list[int]) -> None:
        stream.append("commit refs/heads/change\ncommitter dev <> 0 +0000\ndata 0\n")
        for n in numbers:
            text = "".join(f"value_{i} = compute({chance.getrandbits(24)})\n" for i in range(30))
            path = f"part{n // 2500}/folder{n // 50}/file{n}.py"
            stream.append(f"M 644 inline {path}\ndata {len(text)}\n{text}")
        stream.append(f"reset refs/tags/{tag}\nfrom refs/heads/change\n")

    commit("start", list(range(files)))
    for number, edits in enumerate(EDITS.values()):
        commit(f"base{number}", chance.sample(range(files), edits))
        commit(f"head{number}", chance.sample(range(files), 3))
    git.init(repository)
    git.run(repository, "fast-import", "--quiet", feed="".join(stream).encode())


def cpu_seconds() -> float:
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def measure(repository: Path, root: Path) -> list[tuple[float, float]]:
    """The MB and the seconds of CPU time that each subject adds."""
    cache, added = Cache(root), []
    context = Context(repository, cache, Sandbox(), Meter(cache), (), lambda step: None)
    for n in range(len(EDITS)):
        size, started = disk_use([root]), cpu_seconds()
        build(Commits(f"s{n}", "large", str(repository), f"base{n}", f"head{n}", ()), context)
        seconds = cpu_seconds() - started
        added.append(((disk_use([root]) - size) / 1e6, seconds))
    return added


@contextlib.contextmanager
def without_sharing():
    def one_pack(repository: Path, head: str) -> None:
        git.run(repository, "repack", "-a", "-d", "-n", "-q")

    with mock.patch.object(checkouts, "share"), mock.patch.object(packs, "repack", one_pack):
        yield


if __name__ == "__main__":
    with scratch_space() as scratch:
        generate(scratch / "large", int(sys.argv[1]) if sys.argv[1:] else 50_000)
        with without_sharing():
            alone = measure(scratch / "large", scratch / "alone")
        shared = measure(scratch / "large", scratch / "shared")
    print(
        "| Subject | MB, shared : alone | Ratio | CPU seconds, shared : alone |\n|---|---|---|---|"
    )
    for name, (size, seconds), (own_size, own_seconds) in zip(EDITS, shared, alone, strict=True):
        sizes = f"{size:.0f} : {own_size:.0f} | {size / own_size:.2f}"
        print(f"| {name} | {sizes} | {seconds:.0f} : {own_seconds:.0f} |")
