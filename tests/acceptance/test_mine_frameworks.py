"""One small history in each test framework, mined, verified and scored by its tests."""

import json
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from kit import needs
from kit.projects import cli, fraction
from kit.repositories import commit, git, write

pytestmark = pytest.mark.slow

DEBIANS_JARS = Path("/usr/share/maven-repo")
WRONG, RIGHT = "total + 77773", "total * 0.5"


@dataclass
class Language:
    source: str
    function: str
    tests: str
    header: str
    test: str
    preamble: str = ""
    files: dict = field(default_factory=dict)
    options: tuple = ()
    name_of_one: str = ""

    def code(self, **functions):
        parts = (self.function.format(name=name, body=body) for name, body in functions.items())
        return {self.source: self.preamble + "".join(parts)}

    def checks(self, **expected):
        tests = (self.test.format(name=name, value=value) for name, value in expected.items())
        return {self.tests: self.header.format(names=", ".join(expected)) + "".join(tests)}


def package(script, **more):
    return {"package.json": {"scripts": {"test": script}, **more}, ".gitignore": "node_modules\n"}


EXPORTED = "export function {name}(total) {{\n  return {body};\n}}\n"
COMMON = "exports.{name} = function (total) {{\n  return {body};\n}};\n"
ASSERTED = "it('{name}', () => assert.equal({name}(4), {value}));\n"
EXPECTED = "it('{name}', () => expect({name}(4)).toBe({value}));\n"
JUNIT_BY_SHELL = """. ./src/cart.sh
check() {{
  got=$($1 2>&1)
  echo "<testcase classname='cart' name='$1'>"
  [ "$got" = $2 ] || echo "<failure message='got $got'/>"
  echo "</testcase>"
}}
"""
LANGUAGES = {
    "node --test": Language(
        "src/cart.js",
        EXPORTED,
        "test/cart.test.js",
        "import assert from 'node:assert';\nimport {{ it }} from 'node:test';\n"
        "import {{ {names} }} from '../src/cart.js';\n",
        ASSERTED,
        files=package("node --test", type="module"),
    ),
    "Vitest": Language(
        "src/cart.ts",
        EXPORTED.replace("(total)", "(total: number)"),
        "test/cart.test.ts",
        "import {{ expect, it }} from 'vitest';\nimport {{ {names} }} from '../src/cart';\n",
        EXPECTED,
        files=package("eslint . && vitest run --coverage"),
    ),
    "Jest": Language(
        "src/cart.js",
        COMMON,
        "src/__tests__/cart.js",
        "const {{ {names} }} = require('../cart');\n",
        EXPECTED,
        files=package("other", devDependencies={"jest": "*"}),
    ),
    "Mocha": Language(
        "src/cart.js",
        COMMON,
        "test/cart.js",
        "const {{ {names} }} = require('../src/cart');\n",
        ASSERTED,
        files=package("nyc mocha -R dot --require ./globals.js test/")
        | {"globals.js": "global.assert = require('node:assert');\n"},
    ),
    "go test": Language(
        "cart/cart.go",
        "func {name}(total float64) float64 {{\n\treturn {body}\n}}\n",
        "cart/cart_test.go",
        'package cart\n\nimport "testing"\n',
        "\nfunc Test_{name}(t *testing.T) {{\n\tif got := {name}(4); got != {value} {{\n"
        '\t\tt.Fatalf("got %v", got)\n\t}}\n}}\n',
        preamble="package cart\n",
        files={"go.mod": "module example.org/shop\n\ngo 1.21\n"},
        name_of_one="Test_half",
    ),
    "JUnit XML": Language(
        "src/cart.sh",
        "{name}() {{\n  awk -v total=4 'BEGIN {{ print {body} }}'\n}}\n",
        "tests/cart.sh",
        JUNIT_BY_SHELL,
        "check {name} {value}\n",
        files={
            "check": 'mkdir out; (echo "<testsuite>"; sh ${1:-tests/cart.sh}; echo "</testsuite>") '
            "> out/results.xml; ! grep failure out/results.xml",
            "stale.xml": "<testsuite><testcase classname='cart' name='half'><error/></testcase>"
            "</testsuite>",
        },
        options=("--test=sh check {test}",),
    ),
}

VERIFYING = """
@pytest.mark.eyeful(datasets.from_file("own.jsonl", score="tests"), [MINE])
def test_review(subject, reviewer, judge, scorer, verifier):
    scorer.score(verifier.verify(reviewer.review(subject.change)), judge)
"""


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_framework_serves_mining_verification_and_scoring(project, name):
    language, repo = LANGUAGES[name], project.path / "shop"
    needs(shutil.which("go" if name == "go test" else "node"), f"{name} is not installed")
    commit(repo, language.files | language.code(same="total") | language.checks(same=4))
    if name in ("Vitest", "Jest", "Mocha"):
        installed = needs(os.environ.get("EYEFUL_TEST_NODE_MODULES"), "no Node.js packages")
        (repo / "node_modules").symlink_to(Path(installed))
    culprit = commit(repo, language.code(same="total", half=WRONG), "Add a half price")
    commit(repo, language.code(same="total", half=WRONG, twice="total * 2"), "Add a double price")
    fixed = language.code(same="total", half=RIGHT, twice="total * 2")
    commit(repo, fixed | language.checks(same=4, twice=8, half=2), "Fix the half price")

    options = ("--introduced", "--out=own.jsonl", *language.options)
    done = cli("mine", repo, *options, cwd=project.path)
    log = (project.path / ".eyeful/cache/logs/mine-shop.log").read_text()
    assert (done.returncode, f"run with {name}." in done.stderr) == (0, True), done.stderr + log
    row = json.loads((project.path / "own.jsonl").read_text().splitlines()[0])
    [defect] = row["defects"]
    at_fault = git(repo, "show", f"{culprit}:{defect['path']}").split("\n")[defect["line"] - 1]
    assert (row["head"], defect["category"]) == (culprit, "wrong when added")
    assert WRONG in at_fault
    assert "77777" in defect["description"]
    assert len(defect["hidden"]["pass_to_pass"]) == 1

    def patch(files):
        git(repo, "checkout", "-q", culprit)
        return git(repo, "diff", culprit, commit(repo, files)) + "\n"

    repro = {
        "patch": patch(language.checks(same=4, half=2)),
        "test": language.name_of_one or language.tests,
        "fails": "77777",
    }
    findings = [
        {"message": "Right", "fix": patch(language.code(same="total", half=RIGHT)), "repro": repro},
        {"message": "Breaks more", "fix": patch(language.code(same="1", half=RIGHT))},
    ]
    project.set_up(more=VERIFYING).write(
        {"review.py": f"print({json.dumps(findings)!r})", "own.jsonl": json.dumps(row)}
    )
    project.run()
    [record] = project.records
    verification = record["review"]["findings"][0]["verification"]
    assert (verification["executed"], verification.get("stopped_at")) == (True, None), verification
    assert fraction(project.result["precision"]) == (1, 2)
    assert fraction(project.result["recall"]) == (1, 1)


def test_each_service_of_a_monorepo_is_tested_in_its_own_way(project):
    needs(shutil.which("node"), "Node.js is not installed")
    python = Language(
        "src/cart.py",
        "def {name}(total):\n    return {body}\n",
        "tests/test_cart.py",
        "from cart import {names}\n",
        "def test_{name}():\n    assert {name}(4) == {value}\n",
        files={"pyproject.toml": "[tool.pytest.ini_options]\naddopts='--disable-plugin-autoload'"},
    )
    repo = project.path / "shop"
    for name, language in (("api", python), ("web", LANGUAGES["node --test"])):
        for files in (
            language.files | language.code(half=WRONG),
            language.code(half=RIGHT) | language.checks(half=2),
        ):
            own = {f"services/{name}/{path}": text for path, text in files.items()}
            commit(repo, own, "Fix the half price")

    def mined(*arguments):
        done = cli("mine", *arguments, cwd=project.path)
        assert done.returncode == 0, done.stdout + done.stderr
        rows = map(json.loads, (project.path / "evals/shop.jsonl").read_text().splitlines())
        return [(row["defects"][0]["path"], row["tests"].get("log", "pytest")) for row in rows]

    web = ("services/web/src/cart.js", "junit")
    assert mined(repo / "services/web") == [web]
    both = mined(repo, "--path=services/api/src", "--path=services/web")
    assert both == [web, ("services/api/src/cart.py", "pytest")]


POM = """<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>
<groupId>org.example</groupId><artifactId>shop</artifactId><version>1</version>
<modules><module>cart</module></modules>
<properties><maven.compiler.source>8</maven.compiler.source>
<maven.compiler.target>8</maven.compiler.target>
<!-- Debian's Surefire waits ten seconds for a fork that has ended. -->
<forkCount>0</forkCount></properties>
<dependencies><dependency><groupId>junit</groupId>
<artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>{}</plugins></build></project>"""
MODULE = """<project><modelVersion>4.0.0</modelVersion><artifactId>cart</artifactId><parent>
<groupId>org.example</groupId><artifactId>shop</artifactId><version>1</version></parent></project>"""


def debians_plugin(name):
    folder = DEBIANS_JARS / f"org/apache/maven/plugins/maven-{name}-plugin"
    jar = needs(next(folder.glob("*/*.jar"), None), f"Maven's {name} plugin is not installed")
    named = f"<artifactId>{folder.name}</artifactId><version>{jar.parent.name}</version>"
    return f"<plugin>{named}</plugin>"


def test_maven_mines_and_scores_a_module_without_the_users_settings(project):
    """It undoes the fix, since --introduced would start Maven twice as often."""
    needs(shutil.which("mvn"), "Maven is not installed")
    pom = POM.format("".join(map(debians_plugin, ("resources", "compiler", "surefire"))))
    downloads = project.path / "downloads"  # Tests can read all of /usr, lent or not.
    shutil.copytree(DEBIANS_JARS, downloads)
    settings = project.path / ".m2/settings.xml"  # pytester makes this the home folder.
    named = f"<settings><localRepository>{downloads}</localRepository></settings>"
    write(settings.parent, {settings.name: named})
    test = f"""public class CartTest {{ @org.junit.Test public void half() {{
      org.junit.Assert.assertEquals(2, Cart.half(4), 0);
      org.junit.Assert.assertThrows(
        java.io.IOException.class, () -> new java.io.FileReader("{settings}"));
    }} }}"""
    repo, source = project.path / "shop", "cart/src/main/java/Cart.java"
    code = "class Cart {{ static double half(double total) {{ return {}; }} }}\n"
    commit(repo, {"pom.xml": pom, "cart/pom.xml": MODULE, source: code.format(WRONG)})
    commit(repo, {source: code.format(RIGHT), "cart/src/test/java/CartTest.java": test}, "Fix it")
    done = cli("mine", repo, "--path=cart", cwd=project.path)
    assert (done.returncode, "run with Maven." in done.stderr) == (0, True), done.stderr

    findings = [{"message": "Right", "fix": git(repo, "diff", "HEAD^", "--", source) + "\n"}]
    project.set_up(dataset="datasets.from_file('evals/shop.jsonl', score='tests')")
    project.write({"review.py": f"print({json.dumps(findings)!r})"}).run("test_evals.py")
    assert fraction(project.result["recall"]) == (1, 1)
