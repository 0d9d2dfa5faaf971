import ast
import base64
import contextlib
import io

import pytest


def decoded(data):
    from python_multipart.decoders import Base64Decoder

    sink = io.BytesIO()
    decoder = Base64Decoder(sink)
    decoder.write(data)
    decoder.finalize()
    return sink.getvalue()


def test_invalid_base64_characters_dropped():
    from python_multipart.exceptions import DecodeError

    assert decoded(b"YWJjZGVm") == b"abcdef"
    with pytest.raises(DecodeError):
        decoded(b"YWJj!!!!ZGVm")


def test_wrapped_base64_misaligned():
    payload = bytes(range(90))
    text = base64.b64encode(payload)
    assert decoded(text) == payload
    assert decoded(text[:76] + b"\r\n" + text[76:]) == payload


def test_write_count_includes_cache():
    from python_multipart.decoders import Base64Decoder

    decoder = Base64Decoder(io.BytesIO())
    assert decoder.write(b"YWJ") == 3
    assert decoder.write(b"j") == 1


def test_truncated_repr_quotes_mismatch():
    from python_multipart.multipart import Field

    def shown(value):
        text = repr(Field.from_value(b"k", value)).partition("value=")[2]
        return ast.literal_eval(text.rstrip(".)"))

    assert shown(b"its" + b"x" * 200).startswith(b"itsx")
    assert shown(b"it's" + b"x" * 200).startswith(b"it'sx")


def test_undecodable_extension_crashes(tmp_path):
    from python_multipart.exceptions import FileError
    from python_multipart.multipart import File

    config = {"UPLOAD_DIR": bytes(tmp_path), "UPLOAD_KEEP_EXTENSIONS": True}
    with contextlib.closing(File(b"a.txt", config=config)) as plain:
        plain.flush_to_disk()
        assert plain.actual_file_name.endswith(b".txt")
    with contextlib.closing(File(b"a.t\xff", config=config)) as odd, contextlib.suppress(FileError):
        odd.flush_to_disk()
        assert not odd.in_memory


def test_short_read_truncates_body():
    from python_multipart import parse_form

    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(min(size, 4))

    headers = {"Content-Type": b"application/x-www-form-urlencoded", "Content-Length": b"8"}
    for stream in (io.BytesIO, Trickle):
        fields = []
        parse_form(headers, stream(b"k=123456"), fields.append, None)
        assert [field.value for field in fields] == [b"123456"]


def test_nameless_upload_lacks_base_and_extension(tmp_path):
    from python_multipart.multipart import File

    config = {"UPLOAD_DIR": bytes(tmp_path), "UPLOAD_KEEP_EXTENSIONS": True}
    for name in (b"a.txt", None):
        with contextlib.closing(File(name, config=config)) as upload:
            upload.flush_to_disk()
            assert not upload.in_memory
