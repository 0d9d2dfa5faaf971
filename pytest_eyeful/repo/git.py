"""git as a function."""

import os
import re
import subprocess
from pathlib import Path

from pytest_eyeful.errors import EyefulError
from pytest_eyeful.store.files import disk_is_full
from pytest_eyeful.text import tail

# The same content gives the same commits on every machine, and they say nothing of their source.
_NEUTRAL = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,
    "GIT_DEFAULT_REF_FORMAT": "files",  # which every reviewer's git library can read
    **{
        f"GIT_{role}_{name}": value
        for role in ("AUTHOR", "COMMITTER")
        for name, value in (("NAME", "dev"), ("EMAIL", ""), ("DATE", "946684800 +0000"))
    },
}
_FOR_ACCESS = (
    "GIT_ALLOW_PROTOCOL",
    "GIT_ASKPASS",
    "GIT_CONFIG",
    "GIT_EXEC_PATH",
    "GIT_HTTP",
    "GIT_PROXY",
    "GIT_SSH",
    "GIT_SSL",
)
# These hold over the user's own settings too.
_SETTINGS = (
    f"core.attributesFile={os.devnull}",
    f"core.hooksPath={os.devnull}",
    "core.logAllRefUpdates=false",
    "core.quotepath=false",
    "core.useReplaceRefs=false",  # other clones do not have them
    "diff.relative=false",
    "diff.suppressBlankEmpty=false",
    "gc.auto=0",
    "i18n.logOutputEncoding=UTF-8",
    "maintenance.auto=false",
    "protocol.version=2",  # older ones cannot fetch a commit by its hash
    "safe.bareRepository=all",  # we are only ever in a repository that was named to us
)
_SHOW_ALL_TEXT = "* !diff\n"
_LENIENCIES = ((), ("--recount", "--unidiff-zero", "--ignore-whitespace"))


class GitError(EyefulError):
    pass


def run(repository: Path, *arguments: str, feed: bytes = b"", theirs: bool = False) -> bytes:
    """Run git. `theirs` keeps the user's settings, which their own repositories need."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or (theirs and name.startswith(_FOR_ACCESS))
    }
    env |= {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **({} if theirs else _NEUTRAL)}
    command = ["git", "-C", str(repository), *(word for each in _SETTINGS for word in ("-c", each))]
    try:
        done = subprocess.run([*command, *arguments], input=feed, capture_output=True, env=env)
    except FileNotFoundError:
        raise EyefulError("git is not on PATH. Install it.") from None
    if done.returncode and b"No space left on device" in done.stderr:  # no fault of a patch's
        raise disk_is_full(repository)
    if done.returncode:
        raise GitError(tail(done.stderr.decode(errors="replace"), 500))
    return done.stdout


def git(repository: Path, *arguments: str, feed: bytes = b"", theirs: bool = False) -> str:
    """Return one short answer, such as a commit."""
    return os.fsdecode(run(repository, *arguments, feed=feed, theirs=theirs)).strip()


def names(repository: Path, command: str, *arguments: str, theirs: bool = False) -> list[str]:
    """Return the paths that `command` lists."""
    listed = run(repository, command, "--name-only", "-z", *arguments, theirs=theirs)
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]


def parents(repository: Path, commit: str) -> list[str]:
    """Read them from the commit's own text, since a shallow clone hides them everywhere else."""
    header = git(repository, "cat-file", "commit", commit, theirs=True).partition("\n\n")[0]
    return re.findall(r"(?m)^parent (\w+)$", header)


def diff(repository: Path, *arguments: str) -> str:
    return run(repository, "diff", "--abbrev=7", *arguments).decode(errors="replace")


def init(repository: Path) -> None:
    repository.mkdir(exist_ok=True)
    options = ("--template=", "--initial-branch=change", "--object-format=sha1")
    git(repository, "init", "--quiet", *options)
    (repository / ".git/info").mkdir()
    (repository / ".git/info/attributes").write_text(
        "* -text -filter -ident -working-tree-encoding\n"  # files keep their bytes
    )


def init_bare(repository: Path, commit: str) -> str:
    """Create an empty repository whose hashes are of the same kind as `commit`."""
    kind = "sha256" if is_sha256(commit) else "sha1"
    return git(repository, "init", "--quiet", "--template=", "--bare", f"--object-format={kind}")


def is_sha256(name: str) -> bool:
    return len(name) == 64


def show_all_text(repository: Path) -> None:
    """Let only a file's content make it binary from now on, and no `-diff` in .gitattributes."""
    with (repository / ".git/info/attributes").open("a") as attributes:
        attributes.write(_SHOW_ALL_TEXT)


def shows_all_text(repository: Path) -> bool:
    return _SHOW_ALL_TEXT in (repository / ".git/info/attributes").read_text()


def apply(repository: Path, patch: str, *options: str) -> None:
    """Apply a patch as a model might write it. git itself refuses paths that lead outside."""
    feed = patch.encode() if patch.endswith("\n") else f"{patch}\n".encode()
    prefixed = re.search(r'(?m)^(--- "?a/|\+\+\+ "?b/|diff --git )', patch)
    errors = []
    for leniency in _LENIENCIES:
        try:
            depth = "-p1" if prefixed else "-p0"
            run(repository, "apply", "--whitespace=nowarn", depth, *leniency, *options, feed=feed)
        except GitError as error:
            errors.append(error)
        else:
            return
    raise errors[0]
