import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_eyeful.testruns.runners import RUNNERS


def statuses(framework, log):
    return {test.name: test.result for test in RUNNERS[framework].read(log)}


@pytest.mark.slow
def test_a_real_pytest_log(pytester):
    pytester.makepyfile(
        test_x="""
        import pytest, unittest
        @pytest.mark.parametrize("text", ["a - b", "[c] - d"])
        def test_ids(text): assert text == "a - b"
        @pytest.mark.xfail(reason="known [bug]")
        def test_known(): assert 0
        class Parts(unittest.TestCase):
            def test_sub(self):
                with self.subTest(n=(1, 2)): self.fail("no")
    """
    )
    results = statuses("pytest", pytester.runpytest_subprocess("-rA").stdout.str())
    passed = {name for name, result in results.items() if result == "passed"}
    assert passed == {"test_x.py::test_ids[a - b]", "test_x.py::test_known"}
    assert results["test_x.py::Parts::test_sub"] == "failed"
    assert RUNNERS["pytest"].result_of("test_x.py::test_ids[a", results) == "passed"


def test_django_and_sympy_logs():
    django = """
test_a (m.C.test_a) ... ok
test_b (m.C)
Says what it does. ... ok
test_c (m.C) ... some noise
ok
test_d (m.C) ... skipped 'no db'
test_e (m.C.test_e) ...
  test_e (m.C.test_e) (n=1) ... FAIL
test_f (m.C) ... ERROR
"""
    assert statuses("django", django) == {
        **dict.fromkeys(
            ["test_a (m.C)", "test_b (m.C)", "Says what it does.", "test_c (m.C)"], "passed"
        ),
        "test_d (m.C)": "skipped",
        **dict.fromkeys(["test_e (m.C)", "test_f (m.C)"], "failed"),
    }
    sympy = "test_a ok\ntest_b F\ntest_c f\ntest_a E\ntest_d ok      [FAIL]\n"
    assert statuses("sympy", sympy) == {
        "test_a": "failed",
        "test_b": "failed",
        "test_d": "passed",
    }


@given(st.text(), st.sampled_from(list(RUNNERS)))
def test_noise_is_no_result(text, style):
    assert statuses(style, text) == {}


@pytest.mark.parametrize(
    ("style", "listed", "logged"),
    [
        ("pytest", "t.py::test_a[/b.py]", "t.py::test_a[/checkout/tests/b.py]"),
        ("pytest", "t.py::test_a[two", "t.py::test_a[two words]"),
        ("django", "test_a (tests.Case.test_a)", "test_a (tests.Case)"),
    ],
)
def test_ids_as_swe_bench_spells_them(style, listed, logged):
    assert (
        RUNNERS[style].result_of(listed, {logged: "passed", "t.py::test_b[/b.py]": "failed"})
        == "passed"
    )


@pytest.mark.parametrize(
    "package", ["cart", "cart/v2", "a.org/shop/cart", "a.org/shop/cart/v3", "a.org/shop/v3/cart"]
)
def test_a_go_test_keeps_its_name_when_its_module_gains_a_major_version(package):
    log = f"=== RUN   TestSum\n--- FAIL: TestSum (0.00s)\nFAIL\nFAIL\t{package}\t0.005s\nFAIL\n"
    assert statuses("go", log) == {"cart.TestSum": "failed"}
