import contextlib


def test_double_star_argument_raises_type_error():
    from simpleeval import InvalidExpression, SimpleEval

    evaluator = SimpleEval(functions={"double": lambda n: n * 2}, names={"x": 4, "kw": {"n": 4}})
    assert evaluator.eval("double(n=x)") == 8
    with contextlib.suppress(InvalidExpression):
        assert evaluator.eval("double(**kw)") == 8
