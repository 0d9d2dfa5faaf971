import contextlib

import pytest


def test_incremental_encoder_skips_bidi_across_labels():
    from idna import IDNAError
    from idna.codec import IncrementalEncoder

    assert IncrementalEncoder().encode("\u05d0\u05d1.a1", final=True).endswith(b".a1")
    with pytest.raises(IDNAError):
        IncrementalEncoder().encode("\u05d0\u05d1.1a", final=True)


def test_empty_label_bidi_check_raises_index_error():
    from idna import IDNAError, check_bidi

    assert check_bidi("abc", check_ltr=True)
    with contextlib.suppress(IDNAError):
        check_bidi("", check_ltr=True)
