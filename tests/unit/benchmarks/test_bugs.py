import hashlib
import io
import json
import re
import tarfile
from collections import Counter

import pytest
from kit.repositories import git

from pytest_eyeful import datasets, judges
from pytest_eyeful.benchmarks.bugs import building, controls, manifest
from pytest_eyeful.benchmarks.bugs.manifest import Bug, Excerpt, Recipe, Shown, Splice
from pytest_eyeful.benchmarks.bugs.proof import REPRODUCTIONS, Prover
from pytest_eyeful.errors import EyefulError
from pytest_eyeful.model import Change, Finding, Review, Subject
from pytest_eyeful.repo.edits import Edit, to_patch
from pytest_eyeful.scoring.by_judge import ByJudge
from pytest_eyeful.scoring.judges.position import too_far
from pytest_eyeful.subjects.dataset import Sources
from pytest_eyeful.subjects.samples import spread
from tools.suite import facts

SUITE = manifest.load()
FAULTY = [recipe for recipe in SUITE.subjects if recipe.kind != "clean"]


def counted(recipe):
    return [bug for bug in recipe.bugs if not bug.optional]


def distinct(recipes):
    return {(recipe.project, bug.name) for recipe in recipes for bug in counted(recipe)}


def entries(**options):
    return datasets.bugs(**options).entries(Sources(None, ()))


def ids(**options):
    return [entry.id for entry in entries(**options)]


def test_the_suite_is_large_and_varied():
    projects = Counter(recipe.project for recipe in FAULTY)
    assert len(FAULTY) >= 300
    assert len(projects) >= 40
    assert max(projects.values()) <= 0.06 * len(FAULTY)
    assert sum(recipe.language == "javascript" for recipe in FAULTY) >= 50
    assert len(ids(kind="regression")) >= 20
    assert len(ids(kind="clean")) >= 60
    assert len(set(ids())) == len(SUITE.subjects)


def test_every_bug_that_counts_has_a_check():
    written = facts.reproductions()
    assert json.loads(REPRODUCTIONS.read_text("utf-8")) == written
    assert len(distinct(SUITE.subjects)) >= 600
    for recipe in SUITE.subjects:
        for bug in recipe.reproduced:
            assert re.search(rf"test(_|\(['\"]){bug.name}\b", written[recipe.project])
        assert len(recipe.functions) == 4
        assert recipe.fail_to_pass
        assert re.fullmatch(r"\d{4}-\d\d-\d\d", recipe.fixed_on)


def test_no_reviewer_can_be_granted_the_reproductions():
    assert facts.REPRODUCTIONS.resolve().parent in entries(sample=1)[0].answers


def test_every_bug_was_read_and_lies_in_a_function_that_is_shown():
    for recipe in SUITE.subjects:
        assert len({bug.name for bug in recipe.bugs}) == len(recipe.bugs), recipe.id
        for bug in recipe.bugs:
            assert all((bug.category, bug.severity, bug.places)), recipe.id
            for at in bug.places:
                assert any(
                    (f.path, True) == (at.path, f.line <= at.line <= at.end_line <= f.end_line)
                    for f in recipe.functions
                ), recipe.id


def test_the_dense_subjects_hold_most_defects_and_some_hold_none():
    dense = [each for each in SUITE.subjects if each.id in set(ids(dense=True))]
    assert (len(dense), sum(not each.bugs for each in dense)) == (120, 12)
    assert len(distinct(dense)) >= 400
    assert set(ids(dense=True, sample=40)) < set(ids(dense=True))
    assert datasets.bugs(dense=True, language="python").name == "bugs-dense-python"


def test_a_defect_is_found_once_at_any_of_its_places():
    [recipe, *_] = (r for r in SUITE.subjects if r.bugs and len(r.holding(r.bugs[0])) > 1)
    subject = Subject(recipe.id, recipe.project, Change(""), building.defects(recipe)[:1])
    [defect] = subject.defects
    findings = [Finding(defect.description, at.path, at.line) for at in recipe.bugs[0].places]
    for some in (findings[:1], findings[-1:], findings):
        score = ByJudge(subject).score(Review(tuple(some)), judges.Lexical())
        assert (score.valid, score.reported) == (1, len(some))


def test_no_description_names_its_function():
    """With the name in it, "`f` may have a bug" can satisfy a judge that compares words."""
    named = [
        (recipe.id, name)
        for recipe in SUITE.subjects
        for bug in recipe.bugs
        if (name := recipe.functions[bug.function].name.rpartition(".")[2])
        if re.search(rf"\b{re.escape(name)}\b", bug.description)
    ]
    assert not named


@pytest.mark.parametrize(
    ("guess", "limit"), [(controls.suspect_all, 0.05), (controls.describe_another, 0.10)]
)
def test_the_right_place_without_the_right_reason_earns_little(guess, limit):
    credited = 0
    for recipe in FAULTY:
        subject = Subject(recipe.id, recipe.project, Change(""), building.defects(recipe))
        findings = guess(recipe, SUITE.subjects)
        assert any(not too_far(finding, subject.defects[0]) for finding in findings)
        credited += len(ByJudge(subject).score(Review(tuple(findings)), judges.Lexical()).found)
    assert credited <= limit * len(FAULTY)


def test_reporting_some_bugs_earns_those_and_no_others():
    for recipe in SUITE.subjects:
        subject = Subject(recipe.id, recipe.project, Change(""), building.defects(recipe))
        findings = tuple(Finding(d.description, d.path, d.line) for d in subject.defects[1:])
        found = ByJudge(subject).score(Review(findings), judges.Lexical()).found
        assert found == {n for n, d in enumerate(subject.defects) if n and d.counted}, recipe.id


@pytest.mark.slow
def test_rewording_the_other_bugs_seldom_earns_the_first():
    credited = 0
    for recipe in FAULTY:
        subject = Subject(recipe.id, recipe.project, Change(""), building.defects(recipe))
        findings = tuple(
            Finding(" ".join(part), defect.path, defect.line)
            for defect in subject.defects[1:]
            for words in [defect.description.split()]
            for part in (words, words[: len(words) // 2], words[len(words) // 2 :])
        )
        credited += 0 in ByJudge(subject).score(Review(findings), judges.Lexical()).found
    assert credited <= 2


def test_a_twin_looks_like_its_subject():
    by_id = {recipe.id: recipe for recipe in SUITE.subjects}
    for recipe in SUITE.subjects:
        assert re.fullmatch(rf"{recipe.project}-[0-9a-f]{{6}}", recipe.id)
        if recipe.kind == "clean":
            names = ({f.name for f in each.functions} for each in (recipe, by_id[recipe.twin_of]))
            assert next(names) == next(names)
            assert recipe.head == by_id[recipe.twin_of].fixed_in


def test_a_sample_is_fixed_nested_and_spread():
    assert set(ids(sample=10)) < set(ids(sample=60))
    assert len({entry.project for entry in entries(sample=40)}) == 40
    assert {each.id for each in spread(SUITE.subjects[::-1], 60)} == set(ids(sample=60))
    assert set(ids(language="javascript", sample=5)) < set(ids(language="javascript"))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"language": "go"}, "language='go' is unknown"),
        ({"kind": "born"}, "kind='born' is unknown"),
        ({"score": "vote"}, "score='vote' is unknown"),
        ({"dense": "no"}, "dense='no' must be True or False"),
        ({"sample": 0}, "sample=0 is no number"),
        ({"sample": "5"}, "sample='5' is no number"),
        ({"sample": 9999}, "sample=9999 is more than"),
    ],
)
def test_a_bad_option_is_named(options, said):
    with pytest.raises(EyefulError, match=said):
        entries(**options)


def cached_release(context, version, files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    sha256 = hashlib.sha256(data.getvalue()).hexdigest()
    file = context.cache.root / "downloads" / sha256[:32] / f"shop-{version}.tar.gz"
    file.parent.mkdir(parents=True)
    file.write_bytes(data.getvalue())
    return sha256


def test_a_subject_is_built_from_line_ranges_alone(context):
    source = b"one\r\n\x0c\nadded\nedited"
    told = {"CHANGELOG.md": b"fixed", "docs/news.md": b"fixed", "dist/a.js": b"copy"}
    archives = {
        "2": cached_release(context, "2", {"a.js": source, **told}),
        "1": cached_release(context, "1", {"old.js": b"x\nbefore\ny\n"}),
    }
    added = Shown("f", "a.js", 3, 3, Splice("a.js", 2, 3))
    edited = Shown("g", "a.js", 4, 4, Splice("a.js", 4, 4, (Excerpt("1", "old.js", 2, 2),)))
    recipe = Recipe(
        id="shop-1",
        project="shop",
        language="javascript",
        kind="regression",
        title="Update f and g",
        head="2",
        fixed_in="3",
        fixed_on=None,
        archives=archives,
        functions=(added, edited),
        bugs=(Bug(1, "Wrong"), Bug(0, "Also wrong", optional=True)),
    )
    subject = building.build(context, recipe, ("never-installed@1",))
    checkout = subject.change.checkout
    assert git(checkout, "ls-files") == "a.js"
    assert (checkout / "a.js").read_bytes() == source
    assert git(checkout, "show", "base:a.js").split() == ["one", "before"]
    assert [(each.line, each.counted) for each in subject.defects] == [(4, True), (3, False)]


def some(language, kind, size):
    chosen = [each for each in SUITE.subjects if (each.language, each.kind) == (language, kind)]
    return [pytest.param(recipe, id=recipe.id) for recipe in spread(chosen, size)]


def prover_of(context, recipe):
    subject = building.build(context, recipe, SUITE.requirements[recipe.language])
    return Prover(context, recipe, subject.change)


@pytest.mark.slow
@pytest.mark.parametrize(
    "recipe",
    [
        *some("python", "as-new", 4),
        *some("javascript", "as-new", 2),
        *some("python", "regression", 1),
        *some("python", "clean", 1),
        *some("javascript", "clean", 1),
    ],
)
def test_a_sample_is_proved(real_context, recipe):
    prover = prover_of(real_context, recipe)
    expected = {"passed"} if recipe.kind == "clean" else {"failed"}
    prover.prove()
    assert {prover.run().results[test] for test in recipe.fail_to_pass} == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "recipe", spread([r for r in SUITE.subjects if r.reproduced], 10), ids=lambda recipe: recipe.id
)
def test_a_sample_of_the_checks_fails_on_the_head(real_context, recipe):
    prover = prover_of(real_context, recipe)
    for bug in counted(recipe):
        check = prover.of(bug)
        assert {check.run().results[test] for test in check.recipe.fail_to_pass} == {"failed"}


@pytest.mark.slow
def test_each_fix_earns_only_the_defect_that_it_mends(real_context):
    recipe = next(each for each in SUITE.subjects if each.id == "parso-b56d25")
    entry = next(entry for entry in entries(score="tests") if entry.id == recipe.id)
    subject, prover = entry.build(real_context), prover_of(real_context, recipe)
    number = [bug.name for bug in recipe.bugs].index("declaration_on_unterminated_line_missed")
    edit = Edit(subject.defects[number].path, "', source)", "', source + b'\\n')")
    fixes = (prover.patch(recipe.fix), to_patch(subject.change, [edit]))
    review = Review(tuple(Finding("Mend it", fix=fix) for fix in fixes))
    score = entry.scorer(subject, None, real_context).score(review, judges.Lexical())
    assert [grade.defects for grade in score.grades] == [(0,), (number,)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "recipe",
    [
        *some("python", "regression", 1),
        *some("javascript", "regression", 1),
        *some("javascript", "as-new", 1),
    ],
)
def test_the_real_fix_earns_credit_and_an_undo_earns_none(real_context, recipe):
    entry = next(entry for entry in entries(score="tests") if entry.id == recipe.id)
    subject, prover = entry.build(real_context), prover_of(real_context, recipe)
    scorer, defect = entry.scorer(subject, None, real_context), subject.defects[0]

    def found(message, splices):
        finding = Finding(message, defect.path, defect.line, fix=prover.patch(splices))
        return scorer.score(Review(findings=(finding,)), judges.Lexical()).grades[0].defects

    assert found(defect.description, recipe.fix) == (0,)
    assert found(defect.description, [each.undo for each in recipe.functions]) == ()
    for function in recipe.functions:
        assert found(f"`{function.name}` may have a bug.", [function.undo]) == ()
