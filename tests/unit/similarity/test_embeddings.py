import pytest

from pytest_eyeful.similarity import lexical
from pytest_eyeful.similarity import measures as similarity


@pytest.mark.slow
def test_minilm_sees_meaning_where_words_differ(context):
    texts = ["The program crashes when the list has no items", "Rename this variable"]
    near, far = similarity.named("minilm").to_each("An empty array raises an exception", texts)
    assert near > 0.35 > far
    assert lexical.similarity("An empty array raises an exception", texts[0]) == 0
    assert len(list((context.cache.root / "vectors").iterdir())) == 3
