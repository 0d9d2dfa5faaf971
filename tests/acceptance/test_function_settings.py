"""A function is measured as the user set it up in pytest, or the run stops."""

import textwrap

import pytest
from kit.projects import LEXICAL

pytestmark = pytest.mark.slow

BOT = """\
import dataclasses, functools, os, types

LEVEL = 1
LIMITS = {"lines": 5}
RULES = []
MODEL = os.environ.get("EYEFUL_MODEL", "none")
PROMPT = f"Be strict. Today is {__import__('datetime').date.today()}."
_SEEN = {}

@dataclasses.dataclass(slots=True)
class Options:
    depth: int = 1

class Style:
    tone = "kind"

OPTIONS = Options()

@functools.cache
def settings():
    return types.SimpleNamespace(width=80)

def rule(function):
    RULES.append(function)

def configure(level):
    global LEVEL
    LEVEL = level

def label():
    _SEEN["label"] = "mine"
    return _SEEN["label"]

def check():
    return []

def review(change):
    label()
    return check() + [each() for each in RULES]
"""
BUSY_BOT = """\
import datetime, functools, logging, os, random, re, shutil, sys, tempfile, threading, time, uuid
from pathlib import Path
import httpx, openai, pydantic

STARTED, SECOND, PID, RUN = time.time(), int(time.time()), os.getpid(), uuid.uuid4().hex
STAMP = datetime.datetime.now(datetime.UTC).strftime("%Y%m%d-%H%M%S")
PROMPT = f"Today is {datetime.date.today():%A %d %B}. Review this."
ORDER = ", ".join({"bugs", "style", "speed", "tests", "names", "docs"})
NOTHING, LOG, LOCK, OUT = object(), logging.getLogger(__name__), threading.Lock(), sys.stderr
PLACES = [Path.cwd(), Path.home() / ".cache", tempfile.gettempdir(), shutil.which("git")]
KEY, URL = os.environ["EYEFUL_API_KEY"], os.environ["EYEFUL_BASE_URL"]
MODEL, LIMIT = os.environ["EYEFUL_MODEL"], int(os.environ.get("BOT_LIMIT", "5"))
CLIENT, HTTP = openai.OpenAI(api_key=KEY, base_url=URL), httpx.Client(timeout=5)
GIT_ENV, WORD, DICE = {**os.environ, "GIT_PAGER": ""}, re.compile("a+"), random.Random()
CACHE, CALLS, _client, _ready = {}, 0, None, False
assert KEY != "sk-real-" + "key-0123456789" or "pytest" in sys.modules

class Note(pydantic.BaseModel):
    message: str = "limit"

class Bot:
    def __init__(self):
        self.history, self.note = [], Note()

    @functools.cached_property
    def start(self):
        return self.note.message

    def say(self, title):
        self.history.append(title)
        return f"{self.start} {LIMIT}"

BOT = Bot()

def remembered(function):
    answers = {}
    def wrapper(title):
        return answers.setdefault(title, function(title))
    return wrapper

@functools.lru_cache
def words(title):
    return title.split()

@functools.cache
def default():
    return Note()

@remembered
def think(title):
    global CALLS, _client, _ready
    CALLS += 1
    _client, _ready = _client or httpx.Client(), True
    CACHE[title] = words(title), default()
    return BOT.say(title)

def review(change):
    return [{"message": think(change.title)}]
"""
EVALS = """\
import pytest
from pytest_eyeful import datasets, judges, reviewers
import bot
MINE = []
{}
@pytest.mark.eyeful(datasets.from_file("shop.json"), MINE or [reviewers.Function("a", bot.review)])
def test_review(subject, reviewer, judge, scorer):
    scorer.score(reviewer.review(subject.change), judge)
"""
FIXTURE = "@pytest.fixture(autouse=True)\ndef strict(monkeypatch):\n    "
LOOP = """\
for level in (2, 1):
    bot.LEVEL = level
    MINE.append(reviewers.Function(f"level-{level}", bot.review))
"""


def set_up(project, code="", files=None, bot=BOT):
    own = {"bot.py": bot, "test_evals.py": EVALS.format(textwrap.dedent(code)) + LEXICAL}
    return project.set_up(subjects=2).write(own | (files or {}))


@pytest.mark.parametrize(
    ("code", "place"),
    [
        ("bot.configure(2)", "bot.LEVEL"),
        (LOOP, "bot.LEVEL"),
        (f"{FIXTURE}monkeypatch.setattr(bot, 'LEVEL', 2)", "bot.LEVEL"),
        (f"{FIXTURE}monkeypatch.setattr(bot, 'RULES', [list])", "bot.RULES[0]"),
        ("del bot.LIMITS['lines']", "bot.LIMITS['lines']"),
        ("bot.OPTIONS.depth = 2", "bot.OPTIONS.depth"),
        ("bot.Style.tone = 'stern'", "bot.Style.tone"),
        ("bot.check = lambda: []", "bot.check"),
        ("@bot.rule\ndef more(): pass", "bot.RULES[0]"),
        ("bot.settings().width = 1", "bot.settings().width"),
        ("bot.MODEL = 'other'", "bot.MODEL"),
        ("bot.PROMPT = 'Be lax.'", "bot.PROMPT"),
    ],
)
def test_a_lost_setting_is_named(project, model, code, place):
    set_up(project, code).run(status=2)
    assert f"pytest and the sandbox differ in {place}." in project.said


def test_a_prompt_is_compared_within_a_template(project):
    bot = f"{BOT}\nimport jinja2\nPROMPT = jinja2.Template('Be strict.')"
    set_up(project, bot=bot).run()
    set_up(project, "bot.PROMPT = bot.jinja2.Template('Be lax.')", bot=bot).run(status=2)
    assert "differ in bot.PROMPT." in project.said


@pytest.mark.parametrize("how", [(), ("-p", "production"), ("-n1",)])
def test_cached_reviews_do_not_hide_what_a_helper_or_a_plugin_sets(project, how):
    files = {"production.py": "import bot\nbot.LEVEL = 1", "pytest.ini": "[pytest]\npythonpath=."}
    set_up(project, "" if "-p" in how else "import production", files).run(*how)
    project.write({"production.py": "import bot\nbot.LEVEL = 100"}).run(*how, status=2)
    assert "differ in bot.LEVEL." in project.said


def test_harmless_calls_keep_the_cached_reviews(project):
    set_up(project).run()
    set_up(project, "NAME = bot.label()\nWIDTH = bot.settings().width").run()
    assert [record["origin"] for record in project.records] == ["cache"] * 2


@pytest.mark.parametrize(("given", "said"), [("'3'", "limit 3"), (None, "limit 5")])
def test_a_bot_with_clocks_clients_and_caches_is_measured(project, model, monkeypatch, given, said):
    monkeypatch.setenv("BOT_LIMIT", "9")
    code = f"MINE = [reviewers.Function('a', bot.review, env={{'BOT_LIMIT': {given}}})]"
    unit = "import bot\ndef test_unit():\n    assert bot.think('a title')\n"
    set_up(project, code, {"test_a_unit.py": unit}, BUSY_BOT).run()
    assert {each["review"]["findings"][0]["message"] for each in project.records} == {said}


def test_a_variable_that_is_read_under_a_computed_name_is_noticed(project, monkeypatch):
    monkeypatch.setenv("BOT_LEVEL", "2")
    bot = f"{BOT}\nLEVEL = os.environ.get('_'.join(['bot', 'level']).upper())"
    set_up(project, bot=bot).run(status=2)
    assert "differ in bot.LEVEL." in project.said


def test_a_function_whose_modules_cannot_be_compared_is_not_trusted(project):
    bot = f"import os, sys\n'pytest' in sys.modules or os.environ['EYEFUL_RUN']\n{BOT}"
    set_up(project, bot=bot).run(status=2)
    assert "its settings cannot be checked" in project.said


LAZY_BOT = """\
import contextvars, threading, types

_settings, _depth, _last, _ready, DEFAULTS, SKIPPED = None, None, None, False, {}, []
LIMIT, TITLE = contextvars.ContextVar("limit", default=9), contextvars.ContextVar("title")
LOCAL = threading.local()

def settings():
    global _settings
    if _settings is None:
        _settings = types.SimpleNamespace(limit=9)
    return _settings

def defaults():
    DEFAULTS.setdefault("limit", 9)
    return DEFAULTS

def start():
    global _ready
    if not _ready:
        _ready = True

def think(title):
    global _last
    _last = LOCAL.title = title
    TITLE.set(title)
    return settings(), defaults()

def skip(path):
    SKIPPED.append(path)

def review(change):
    global _depth
    _depth = _depth or 3
    SKIPPED.append("vendor")
    start(), think(change.title)
    return []
"""


@pytest.mark.parametrize(
    ("code", "place"),
    [
        ("bot.settings().limit = 0", "bot._settings.limit"),
        (f"{FIXTURE}monkeypatch.setitem(bot.DEFAULTS, 'limit', 0)", "bot.DEFAULTS['limit']"),
        (f"{FIXTURE}monkeypatch.setattr(bot, '_depth', 1)", "bot._depth"),
        (f"{FIXTURE}bot.skip('*.py')", "bot.SKIPPED[0]"),
        ("bot.LIMIT.set(0)", "bot.LIMIT.get()"),
        ("bot.LOCAL.limit = 0", "bot.LOCAL.limit"),
    ],
)
def test_a_setting_that_starts_empty_is_not_taken_for_a_cache(project, code, place):
    set_up(project, code, bot=LAZY_BOT).run(status=2)
    assert f"pytest and the sandbox differ in {place}." in project.said


def test_what_a_unit_test_made_on_first_use_stops_nothing(project):
    unit = "import bot\ndef test_unit():\n    assert bot.think('a title')\n"
    set_up(project, files={"test_a_unit.py": unit}, bot=LAZY_BOT).run()
    assert [record["origin"] for record in project.records] == ["made"] * 2
