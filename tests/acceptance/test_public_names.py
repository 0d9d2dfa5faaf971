import importlib
import inspect
import re

from kit.manual import MANUAL
from kit.projects import cli

PUBLIC = ("", ".datasets", ".reviewers", ".judges", ".stats")


def test_the_public_names_are_pinned_and_documented(project, snapshot):
    """What this snapshot holds is a promise: it may only grow."""
    public = {}
    for suffix in PUBLIC:
        module = importlib.import_module(f"pytest_eyeful{suffix}")
        for name in module.__all__:
            assert name in MANUAL or name in ("Change", "Defect")
            thing = getattr(module, name)
            opaque = name in ("Results", "EyefulError", "ReviewLost")
            parameters = () if opaque else inspect.signature(thing).parameters.values()
            spelled = (
                "*" * (p.kind == p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
                for p in parameters
            )
            public[f"{suffix}.{name}".lstrip(".")] = " ".join(spelled)
    project.run("--fixtures")
    fixtures = re.findall(r"(?m)^(\w+).* -- .*pytest_eyeful/", project.output)
    public["fixtures"] = " ".join(sorted(fixtures))
    for command in re.findall(r"(?m)^    (\w+)", cli("--help").stdout):
        options = sorted(set(re.findall(r"--[\w-]+", cli(command, "--help").stdout)))
        public[f"pytest-eyeful {command}"] = " ".join(options)
    assert public == snapshot
