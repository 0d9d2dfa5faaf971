"""Tasks in their own Docker images."""

import re
import shlex

from msgspec.structs import replace

from pytest_eyeful.benchmarks.swe_bench import tasks
from pytest_eyeful.benchmarks.swe_bench.tasks import Task
from pytest_eyeful.context import Context
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Subject, Suite
from pytest_eyeful.repo import diffs
from pytest_eyeful.repo.checkouts import RepoBuilder, build_subject, is_changelog
from pytest_eyeful.sandbox.protocol import Job
from pytest_eyeful.sandbox.scratch import scratch_space
from pytest_eyeful.store.downloads import Downloads, unpack
from pytest_eyeful.testruns.jobs import IMAGE_CHECKOUT
from pytest_eyeful.testruns.run import TIMEOUT, check_both_states, passing_on_base
from pytest_eyeful.text import tail

CAVEAT = "PASS_TO_PASS tests that do not pass on the fixed code with no network are left out."
_PYTEST = "python -m pytest -rA -p no:cacheprovider"
RUNNERS = {
    "django/django": "python tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1",
    "mwaskom/seaborn": f"{_PYTEST} --no-header",
    "pallets/flask": _PYTEST,
    "psf/requests": _PYTEST,
    "pydata/xarray": _PYTEST,
    "pylint-dev/pylint": _PYTEST,
    "pytest-dev/pytest": _PYTEST,
    "sphinx-doc/sphinx": _PYTEST,  # the official script goes through tox, which installs
    "sympy/sympy": "python bin/test -C --verbose",
}
_LEFT_OUT = {
    # Their FAIL_TO_PASS tests call httpbin.org or google.com.
    "psf__requests-1724",
    "psf__requests-1766",
    "psf__requests-1921",
    "psf__requests-2317",
    "sphinx-doc__sphinx-7985",
    # Their tests import a copy that `setup.py install` made, and those in FAIL_TO_PASS do not
    # exercise the fix.
    "django__django-7530",
    "django__django-10097",
}
_ACTIVATE = "source /opt/miniconda3/bin/activate && conda activate testbed"
_TEST_LINE = re.compile(r"Start Test Output'\n(.+)\n: '>>>>> End Test Output")
# Untracked files come too, since installing a project writes some, such as its version.
_EXPORT = (
    f"cp -R {IMAGE_CHECKOUT} tree && git -C tree checkout --quiet --force $0 "
    "&& rm -rf tree/.git && tar -cf tree.tar tree"
)


def choose(downloads: Downloads) -> list[Task]:
    rows = tasks.read(downloads)
    return [task for task in rows if task.repo in RUNNERS and task.instance_id not in _LEFT_OUT]


def build(task: Task, context: Context) -> Subject:
    def make(builder: RepoBuilder) -> Subject:
        _export(task, context, builder)
        tree = builder.without(builder.snapshot(), lambda path: path.endswith(".pyc"))
        fixed = builder.patched(builder.patched(tree, task.patch), task.test_patch)
        subject = task.reverted(builder, fixed, *commands_of(task), is_changelog)
        change, hidden = subject.change, subject.hidden
        assert hidden
        on_base = passing_on_base(context, change, replace(hidden, pass_to_pass=()))
        needy = set(on_base.unmet(hidden))
        passing = tuple(test for test in hidden.pass_to_pass if test not in needy)
        hidden = replace(hidden, pass_to_pass=passing)
        return replace(subject, hidden=check_both_states(context, change, hidden, as_listed=True))

    return build_subject(
        context, task.instance_id, (task, context.sandbox.image_id(task.image)), make
    )


def commands_of(task: Task) -> tuple[Suite, str]:
    """What runs the tests that a verifier can see, and what runs the hidden ones."""
    if not (line := _TEST_LINE.search(task.eval_script)):
        raise EyefulError("Its eval_script has no test command between the two markers.")
    words = shlex.split(line[1])
    last_option = max((n for n, word in enumerate(words) if word.startswith("-")), default=0)
    targets = [word for word in words[last_option + 1 :] if not word.isdigit()]
    runner = f"{_ACTIVATE} && {RUNNERS[task.repo]}"
    env = {"PYTHONIOENCODING": "utf8", "PYTHONWARNINGS": "ignore::SyntaxWarning"}
    added = [file.path for file in diffs.parse(task.test_patch) if file.is_added_file]
    labels = [path.removeprefix("tests/").removesuffix(".py").replace("/", ".") for path in added]
    visible = [target for target in targets if target not in (*added, *labels)]
    whole = f"{runner} {shlex.join(visible)}" if visible else None
    suite = Suite(f"{runner} {{test}}", whole, task.log, env, task.image)
    return suite, f"{runner} {shlex.join(targets)}"


def _export(task: Task, context: Context, builder: RepoBuilder) -> None:
    with scratch_space() as scratch:
        argv = ("bash", "-c", _EXPORT, task.base_commit)
        outcome = context.sandbox.run(
            Job(argv, scratch, scratch, timeout=TIMEOUT, image=task.image)
        )
        if outcome.exit_code or outcome.stopped:
            raise EyefulError(f"Cannot copy its code out of {task.image}: {tail(outcome.stderr)}")
        unpack(scratch / "tree.tar", builder.folder)
