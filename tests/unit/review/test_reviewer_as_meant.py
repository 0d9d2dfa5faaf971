"""A review is used only if it is of the reviewer that the user meant, cached or not."""

import dataclasses
import importlib
import json
import sys

import pytest
from kit.repositories import write
from msgspec.structs import replace

from pytest_eyeful import reviewers
from pytest_eyeful.errors import Halt
from pytest_eyeful.llm.endpoint import Endpoints
from pytest_eyeful.model import Change, Trial
from pytest_eyeful.review import runner
from pytest_eyeful.review.cache import StoredReviews
from pytest_eyeful.review.formats.reader import Reader
from pytest_eyeful.review.inputs import Inputs
from pytest_eyeful.review.reviewer import Request
from pytest_eyeful.review.variables import Reads
from pytest_eyeful.sandbox.native import Native
from pytest_eyeful.sandbox.programs import PACKAGE

TRIAL = Trial("shop", "judge", "mine", "s0", 1, "shop", 1, 1)
ASK = """\
import os, urllib.request as web
url, key = os.environ["OPENAI_BASE_URL"] + "/chat/completions", os.environ["OPENAI_API_KEY"]
web.urlopen(web.Request(url, b'{"model": "scripted"}', {"authorization": "Bearer " + key}))
print([])
"""


def request_in(context, **changes):
    context = dataclasses.replace(context, endpoints=Endpoints(), **changes)
    return Request(Change("c"), TRIAL, context, Reader(), keeps_failure=True)


def shell(script="echo []", **options):
    return reviewers.Command("mine", ["sh", "-c", script], **options)


def origin(reviewer, context, **changes):
    return runner.obtain(reviewer, request_in(context, **changes))[1]


@pytest.fixture
def function(context, monkeypatch):
    write(context.root, {"plain_bot.py": "def review(change):\n    return []\n"})
    monkeypatch.syspath_prepend(context.root)
    yield reviewers.Function("mine", importlib.import_module("plain_bot").review)
    del sys.modules["plain_bot"]


@pytest.mark.parametrize(
    ("language", "code", "is_read"),
    [
        ("python", "os.environ.get('BOT_LIMIT', 5)", True),
        ("python", "from os import getenv\ngetenv('BOT_LIMIT')", True),
        ("python", "'BOT_LIMIT' in os.environ", True),
        ("python", "def setting(name): return os.environ[name]\nsetting('BOT_LIMIT')", True),
        ("python", "os.getenv(f'BOT_{name}')", True),
        ("python", "click.option('--limit', envvar='BOT_LIMIT')", True),
        ("python", "class Settings(BaseSettings):\n    bot_limit: int = 5", True),
        ("python", "os.path.expandvars('$BOT_LIMIT')", True),
        ("python", "Template('${BOT_LIMIT}').substitute(os.environ)", True),
        ("python", "os.environ.setdefault('BOT_LIMIT', '5')", True),
        ("python", "os.environ.setdefault('BOT_LIMIT', '0')", False),
        ("python", "os.getenv('A')  # os.getenv('BOT_LIMIT')\nLABEL = 'BOT_LIMIT'", False),
        ("python", "os.getenv(name)\nPROMPT = 'Mind $BOT_LIMIT'", False),
        ("python", "run(env={**os.environ, 'BOT_LIMIT': '1'})", False),
        ("other", "const limit = process.env.BOT_LIMIT ?? 5", True),
        ("other", "process.env['BOT_LIMIT']", True),
        ("other", "const { A, BOT_LIMIT = 5 } = process.env", True),
        ("other", "const get = (name) => process.env[name]; get('BOT_LIMIT')", True),
        ("other", 'os.Getenv("BOT_LIMIT")', True),
        ("other", "// process.env.BOT_LIMIT\nsay(`${BOT_LIMIT}`, 'BOT_LIMIT')", False),
        ("shell", "echo \"it's ${BOT_LIMIT:-5}, isn't it\"", True),
        ("shell", "BOT_LIMIT=${BOT_LIMIT:-5}\n", True),
        ("shell", '[ -n "$A" ] && BOT_LIMIT=1\necho $BOT_LIMIT', True),
        ("shell", "cat <<END\nit's $BOT_LIMIT, isn't it\nEND", True),
        ("shell", "BOT_LIMIT=5\necho $BOT_LIMIT", False),
        ("shell", "echo 'Mind $BOT_LIMIT' BOT_LIMIT \\$BOT_LIMIT # $BOT_LIMIT", False),
        ("shell", "cat <<'END'\nMind $BOT_LIMIT\nEND", False),
    ],
)
def test_which_code_reads_a_variable(language, code, is_read):
    (reads := Reads()).add(code, language)
    assert bool(reads.among({"BOT_LIMIT": "0"})) == is_read


@pytest.mark.parametrize(
    ("argv", "options"),
    [
        (["sh", "-c", ": $BOT_LIMIT; echo []"], {}),
        (["sh", "review"], {}),
        (["echo", "[]"], {"sources": ["lib"]}),
        (["echo", "[]"], {"read": ["lib"]}),
    ],
)
def test_a_withheld_variable_stops_a_cached_review_too(context, monkeypatch, argv, options):
    write(context.root, {"review": ": $BOT_LIMIT; echo []", "lib/a.js": "process.env.BOT_LIMIT"})
    assert origin(reviewers.Command("mine", argv, **options), context) == "made"
    monkeypatch.setenv("BOT_LIMIT", "0")
    with pytest.raises(Halt, match="the sandbox withholds BOT_LIMIT,"):
        origin(reviewers.Command("mine", argv, **options), context)
    for value, expected in ((None, "cache"), ("0", "made")):
        command = reviewers.Command("mine", argv, env={"BOT_LIMIT": value}, **options)
        assert origin(command, context) == expected


def test_credentials_and_the_sandboxs_own_variables_stop_nothing(context, model, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "t-4fQz81bX09")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    script = ": $PATH $HOME $PWD $EYEFUL_MODEL $OPENAI_BASE_URL $SERVICE_TOKEN; echo []"
    assert origin(shell(script), context) == "made"


def test_a_reviewer_that_calls_a_model_is_not_deterministic(context, model):
    argv = ["python", "-c", ASK]
    for _ in ("made", "cached"):
        with pytest.raises(Halt, match="called the model scripted"):
            origin(reviewers.Command("mine", argv, deterministic=True), context)
    assert origin(reviewers.Command("mine", argv), context) == "cache"
    assert len(model.requests) == 1
    assert origin(shell(deterministic=True), context) == "made"


def test_a_reviewer_whose_calls_cannot_be_seen_is_not_deterministic(context):
    with pytest.raises(Halt, match="cannot be seen"):
        origin(shell(deterministic=True, hosts=["127.0.0.1:1"]), context)


@pytest.mark.parametrize(
    ("variable", "first", "second", "new_version", "new_key"),
    [
        ("EYEFUL_HEADERS", {"X-Route": "large"}, {"X-Route": "small"}, True, True),
        (
            "EYEFUL_HEADERS",
            {"X-Portkey-Config": "pc-8f3a21"},
            {"X-Portkey-Config": "pc-77c0de"},
            True,
            True,
        ),
        ("EYEFUL_HEADERS", {"X-Token": "t-4fQz81bX"}, {"X-Token": "t-9hTc20aY"}, False, False),
        ("EYEFUL_BASE_URL", "https://a.example/v1", "https://b.example/v1", True, True),
        ("EYEFUL_BASE_URL", "http://127.0.0.1:1/a/v1", "http://127.0.0.1:1/b/v1", True, True),
        ("EYEFUL_BASE_URL", "http://127.0.0.1:1/v1", "http://localhost:2/v1", False, True),
    ],
)
def test_the_route_counts(
    context, model, monkeypatch, variable, first, second, new_version, new_key
):
    versions, keys = set(), set()
    for value in (first, second):
        monkeypatch.setenv(variable, value if isinstance(value, str) else json.dumps(value))
        versions.add(shell().identity((request := request_in(context)).context))
        keys.add(shell().cache_key(request))
    assert (len(versions) > 1, len(keys) > 1) == (new_version, new_key)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"format": "prose"}, "cache"), ({"attempts": 1}, "cache"), ({"secrets": ["PASS"]}, "made")],
)
def test_every_option_is_in_the_identity(context, monkeypatch, options, expected):
    monkeypatch.setenv("PASS", "word")
    assert shell().identity(context) != shell(**options).identity(context)
    assert [origin(each, context) for each in (shell(), shell(**options))] == ["made", expected]


def test_a_cached_review_must_fit_the_attempts(context):
    script = '[ "$EYEFUL_ATTEMPT" = 2 ] && echo []'
    made = (runner.obtain(shell(script, attempts=n), request_in(context))[0] for n in (1, 2, 1))
    assert [bool(review.failure) for review in made] == [True, False, True]


def test_a_failure_is_kept_until_a_limit_is_raised(context):
    noisy = shell("head -c 3000000 /dev/zero >&2; echo []", attempts=1)
    boxes = (context.sandbox.limited(output_mb=size) for size in (2, 2, 1, 8, 16))
    made = (runner.obtain(noisy, request_in(context, sandbox=box)) for box in boxes)
    assert [(bool(review.failure), origin) for review, origin in made] == [
        *((True, "made"), (True, "cache"), (True, "cache")),
        *((False, "made"), (False, "cache")),
    ]


def test_a_cached_review_by_another_model_is_made_again(context):
    review, _ = runner.obtain(command := shell(), request := request_in(context))
    stored = StoredReviews(command, request, command.cache_key(request))
    stored.put(other := replace(review, answered_as=(("large", "small"),)), Inputs())
    stored.put_unread([(other, Inputs())])
    assert [origin(command, context) for _ in range(2)] == ["made", "cache"]


def test_our_own_package_is_no_input_of_a_function(context, function):
    review, _ = runner.obtain(function, request := request_in(context))
    stored = StoredReviews(function, request, function.cache_key(request))
    stored.put(review, Inputs([("", bytes(PACKAGE / "model.py"), "as in an earlier release")]))
    assert origin(function, context) == "cache"


@pytest.mark.slow
def test_a_function_is_compared_once_for_all_its_reviews(context, function, monkeypatch):
    jobs, run = [], Native.run
    monkeypatch.setattr(Native, "run", lambda box, job: jobs.append(job) or run(box, job))
    assert [origin(function, context, fresh=True) for _ in range(3)] == ["made"] * 3
    assert len(jobs) == 3 + 1


@pytest.mark.parametrize(
    ("language", "code", "path"),
    [
        ("python", 'open("bot.toml", "rb")', "bot.toml"),
        ("python", "CONFIG = pathlib.Path('./conf') / 'bot.toml'", "conf/bot.toml"),
        ("python", "Path.cwd() / 'bot.toml'", "bot.toml"),
        ("python", "def load(name: str = 'bot.toml'): return open(name)", "bot.toml"),
        ("python", "load_config('bot.toml')", "bot.toml"),
        ("python", "parser.add_argument('--config', default='bot.toml')", "bot.toml"),
        ("python", "Path.home() / '.config' / 'bot.toml'", "~/.config/bot.toml"),
        ("python", "os.path.expanduser('~/.botrc')", "~/.botrc"),
        ("python", "Path(__file__).parent / 'bot.toml'  # open('bot.toml')", None),
        ("python", "NAME = 'bot.toml'\n(change.checkout / NAME).read_text()", None),
        ("python", "open('bot.log', 'a'), Path('out.json').write_text('')", None),
        ("python", "PROMPT = 'Flag code that reads ~/.ssh/config'", None),
        ("python", "os.chdir(HERE)\nopen('bot.toml')", None),
        ("other", 'fs.readFileSync("bot.json")', "bot.json"),
        ("shell", "[ -f bot.conf ] && . ./bot.conf", "bot.conf"),
        ("shell", 'cat "$HOME/.botrc" "$HERE/bot.conf"', "~/.botrc"),
    ],
)
def test_which_file_code_opens(language, code, path):
    (reads := Reads()).add(code, language)
    assert reads.files == {path} - {None}


@pytest.mark.parametrize(
    ("name", "sources", "start"),
    [("bot.toml", [], "PWD"), ("RULES.md", ["RULES.md"], "PWD"), ("~/.botrc", [], "HOME")],
)
def test_a_file_that_it_would_not_find_stops_a_review(context, monkeypatch, name, sources, start):
    write(context.root, {"bot.toml": "", "RULES.md": "", "home/.botrc": ""})
    monkeypatch.setenv("HOME", str(context.root / "home"))
    script = f"[ -f {name} ]; echo []"
    with pytest.raises(Halt, match=f"its code opens {name},"):
        origin(shell(script, sources=sources), context)
    assert origin(shell(script, sources=sources, env={start: None}), context) == "made"


def test_the_checkouts_files_and_those_that_are_passed_stop_nothing(context):
    names = ["README.md", "pyproject.toml", "CLAUDE.md", "AGENTS.md", ".gitignore", "bot.toml"]
    write(context.root, dict.fromkeys(names, ""))
    script = "".join(f"[ -f {name} ]; " for name in [*names, "absent.toml"]) + "echo []"
    assert origin(reviewers.Command("mine", ["sh", "-c", script, "bot.toml"]), context) == "made"


def test_all_withheld_variables_are_in_the_fix_and_none_of_the_ci_job(context, monkeypatch):
    for name in ("BOT_A", "GITHUB_MODEL", "CI", "GITHUB_REPOSITORY", "GITHUB_EVENT_PATH"):
        monkeypatch.setenv(name, "1")
    with pytest.raises(Halt, match=r'env=\{"BOT_A": None, "GITHUB_MODEL": None}'):
        origin(shell(": $BOT_A $GITHUB_MODEL $CI $GITHUB_REPOSITORY $GITHUB_EVENT_PATH"), context)


def test_a_variable_in_an_expanded_settings_file_is_read(context, monkeypatch):
    write(context.root, {"bot.yaml": "limit: ${BOT_LIMIT}"})
    monkeypatch.setenv("BOT_LIMIT", "0")
    code = "import os, sys; os.path.expandvars(open(sys.argv[1]).read())"
    with pytest.raises(Halt, match="withholds BOT_LIMIT,"):
        origin(reviewers.Command("mine", ["python", "-c", code, "bot.yaml"]), context)


@pytest.mark.parametrize(
    ("name", "values", "count"),
    [
        ("BOT_CONFIG", ("strict-rules", "loose-rules"), 2),
        ("SERVICE_KEY", ("first-key", "second-key"), 1),
        ("SERVICE", ("ghp_a1B2c3D4e5F6", "ghp_f6E5d4C3b2A1"), 1),
    ],
)
def test_a_setting_in_secrets_counts_and_no_credential(context, monkeypatch, name, values, count):
    versions, keys = set(), set()
    for value in values:
        monkeypatch.setenv(name, value)
        versions.add(shell(secrets=[name]).identity(context))
        keys.add(shell(secrets=[name]).cache_key(request_in(context)))
    assert (len(versions), len(keys)) == (count, count)
