"""pytest-eyeful mine"""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pytest_eyeful.cli.common import add_cache_option, read_since, say
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.llm.meter import Meter
from pytest_eyeful.llm.usage_log import track_usage
from pytest_eyeful.progress import Progress, tell
from pytest_eyeful.repo import git, remotes
from pytest_eyeful.sandbox.choice import choose
from pytest_eyeful.store.cache import Cache
from pytest_eyeful.store.files import digest
from pytest_eyeful.subjects.mining import blamed, candidates, clean, preflight, reading
from pytest_eyeful.subjects.mining.changes import CommitGraph, name_of
from pytest_eyeful.subjects.mining.forms import UNREAD, Folder
from pytest_eyeful.subjects.mining.miner import Miner
from pytest_eyeful.subjects.mining.subject_file import SubjectFile
from pytest_eyeful.text import count, repository_path


def add_arguments(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("repository", type=Path, metavar="REPO", help="a clone, which is only read")
    option("--out", type=Path, metavar="FILE", help=".json or .jsonl. Default: evals/NAME.jsonl")
    option("--introduced", action="store_true", help="find the commits that brought the bugs in")
    option("--no-tests", action="store_true", help="confirm by reading. Needs --introduced")
    option("--path", action="append", default=[], metavar="DIR", help="only fixes in this folder")
    option("--since", metavar="DATE", help="only fixes, and with --no-tests bugs, from then on")
    option("--limit", type=int, metavar="N", help="stop once N subjects have defects")
    option("--mix", type=int, default=0, metavar="N", help="harmless edits to add")
    option("--features", action="store_true", help="keep new features and names too")
    option("--setup", metavar="COMMAND", help="prepares each checkout, in the sandbox")
    option("--test", metavar="COMMAND", help="runs the files at {test}. Default: by the project")
    option("--sandbox", default="auto", choices=("auto", "native", "docker", "none"))
    add_cache_option(parser)


def run(arguments: Namespace) -> int:
    repository, folders = _what_to_mine(arguments.repository.resolve(), arguments.path)
    out = arguments.out or Path("evals", f"{name_of(repository)}.jsonl")
    _check(arguments, repository, out)
    since = read_since(arguments.since)
    file, cache = SubjectFile(out), Cache(arguments.cache.resolve())
    try:
        if arguments.no_tests:
            history = CommitGraph(repository, folders, since)
            return _by_reading(history, file, cache, arguments.limit)
        for folder in folders:  # Each may have a framework of its own.
            history = CommitGraph(repository, [folder])
            found, dropped = candidates.find(history.commits.values(), since, folder)
            if found:
                dropped += _by_tests(history, found, file, cache, arguments)
            say(f"After {folder}: " * (len(folders) > 1) + _holdings(file))
            _say_dropped(dropped)
    except KeyboardInterrupt:
        tell(f"Stopped with {count(len(file.rows), 'subject')}. Run the same command to go on.")
        raise
    return 0 if file.rows else 1


def _by_tests(
    history: CommitGraph,
    found: Sequence[candidates.Candidate],
    file: SubjectFile,
    cache: Cache,
    asked: Namespace,
) -> Counter[str]:
    repository, [folder] = history.repository, history.folders
    hidden = (repository / ".git", cache.root, file.path.resolve())
    shown = Progress("checking that the tests run")
    meter = Meter(cache, on_charge=shown.spent.add)
    context = Context(repository, cache, choose(asked.sandbox), meter, hidden, shown.show)
    log = asked.cache / "logs" / f"mine-{'-'.join([name_of(repository), *Path(folder).parts])}.log"
    with shown, context.track_usage():
        harness = preflight.working_harness(context, found, folder, asked.test, asked.setup, log)
        commits, mix = count(len(found), "commit"), max(asked.mix, 0)
        tell(f"The tests run with {harness.framework.name}. Examining {commits}.")
        tell(f"Each one's outcome goes to {log}")
        miner = Miner(history, harness, asked.introduced, mix, asked.features, asked.limit)
        fixes, dropped = miner.mine(found, file, log, shown)
        if asked.introduced and file.rows:
            clean.add_to(file, history, harness, fixes, shown)
    return dropped


def _by_reading(history: CommitGraph, file: SubjectFile, cache: Cache, limit: int | None) -> int:
    folder = Folder(file.path.with_suffix(".candidates"), history)
    with Progress("reading the history") as shown:
        pairs, dropped = blamed.find(history, cache, shown)
        folder.add(pairs)
        if endpoint := (endpoints := Endpoints()).judge:
            with track_usage(Meter(cache, on_charge=shown.spent.add), endpoints):
                reading.read(endpoint, folder, pairs, limit, shown)
        before = digest(file.rows)
        verdicts, problems = folder.settle(file)
        if digest(file.rows) != before or (file.rows and not file.clean):  # That step is slow.
            suspect = [id for each in pairs for id in (each.fix, each.change)]
            clean.add_to(file, history, None, suspect, shown)
    tally = ", ".join(f"{number:,} {verdict}" for verdict, number in sorted(verdicts.items()))
    say(f"{folder.path} holds {count(verdicts.total(), 'candidate')}{tally and ': '}{tally}.")
    _say_dropped(dropped)
    if file.rows:
        say(_holdings(file))
    if verdicts[UNREAD]:
        say("Give each candidate a verdict, from the first on, and run this command again.")
    for problem in problems:
        tell(problem)
    return 1 if problems or not verdicts else 0


def _say_dropped(dropped: Counter[str]) -> None:
    for why, number in dropped.most_common():
        say(f"  dropped {number:,}: {why}")


def _what_to_mine(named: Path, paths: Sequence[str]) -> tuple[Path, tuple[str, ...]]:
    """Find the repository's root, and spell each folder from there. REPO may be a folder too."""
    if not remotes.resolve(named, "HEAD"):
        raise EyefulError(f"{named} has no commits.")
    root = (named / git.git(named, "rev-parse", "--show-cdup", theirs=True)).resolve()
    folders = sorted(
        {os.path.relpath(named / repository_path(path), root) for path in paths or "."}
    )
    for folder in set(folders) - {"."}:
        listing = ("rev-list", "-1", "HEAD", "--", f":(literal){folder}")
        if folder.split("/")[0] == ".." or not git.git(root, *listing, theirs=True):
            raise EyefulError(f"In {root}, no commit holds {folder}. Check REPO and --path.")
    return root, tuple(folders)


def _check(arguments: Namespace, repository: Path, out: Path) -> None:
    if out.suffix not in (".json", ".jsonl"):
        raise EyefulError("--out must end in .json or .jsonl.")
    if arguments.introduced and arguments.mix:
        raise EyefulError("--introduced leaves commits untouched, so it takes no --mix.")
    if arguments.no_tests and not arguments.introduced:
        raise EyefulError("--no-tests needs --introduced.")
    if arguments.no_tests and (arguments.test or arguments.setup or arguments.features):
        raise EyefulError("--no-tests runs nothing, so it takes no --test, --setup or --features.")
    if arguments.introduced and remotes.is_shallow(repository):
        raise EyefulError(f"{repository} is shallow: run `git fetch --unshallow` there.")


def _holdings(file: SubjectFile) -> str:
    if not file.rows:
        return "No commit made a subject."
    said = f"{file.path} holds {count(len(file.rows), 'subject')}."
    defects = (defect for row in file.rows for defect in row["defects"])
    kinds = Counter(defect.get("category") for defect in defects if "fixed_by" in defect)
    parts = [f"  {number:,} of the defects: {kind}" for kind, number in kinds.most_common()]
    if file.clean:
        parts.append(f"  {len(file.clean):,} of the subjects: clean, but unchecked")
    return "\n".join([said, *parts])
