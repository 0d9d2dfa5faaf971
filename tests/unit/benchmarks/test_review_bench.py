from collections import Counter

from pytest_eyeful import datasets
from pytest_eyeful.benchmarks.review_bench.dataset import pick
from pytest_eyeful.subjects.dataset import Sources


def test_seats_go_by_largest_remainder_and_keys_by_hash():
    sizes = {"Go": 5, "Rust": 3, "C": 1}
    languages = {f"{name}{n}": name for name, size in sizes.items() for n in range(size)}
    chosen = pick(languages, 4)
    assert Counter(map(languages.get, chosen)) == {"Go": 2, "Rust": 1, "C": 1}
    assert set(chosen) == set(pick(dict(reversed(languages.items())), 4))
    assert set(pick(languages, 50)) == set(languages)
    assert pick({"a": "Go", "b": "C"}, 1) == ["b"]
    assert pick({"a": "Go", "b": "Go"}, 1) == ["b"]  # SHA-256: ca97… and 3e23…


def test_the_sample_is_50_and_never_holds_a_development_pull_request(data, project):
    rows = [line.split("\t") for line in (data / "reviewbench/test-prs.tsv").open()][1:]
    prs = [(nwo, int(number), key[-8:], language) for key, nwo, number, language, *_ in rows]
    prs += [("made/up", n, "0" * 8, "Go" if n % 3 else "C") for n in range(194)]
    fields = ("nwo", "pr_number", "head", "language")
    manifest = [dict(zip(fields, pr, strict=True), repo="", base="") for pr in prs]
    project.write({"rb/corpus/manifest.json": manifest})
    for sample, size in ((50, 50), (None, 194)):
        entries = datasets.review_bench("rb", sample=sample).entries(Sources(None, (project.path,)))
        assert [entry.project for entry in entries] == ["made/up"] * size
