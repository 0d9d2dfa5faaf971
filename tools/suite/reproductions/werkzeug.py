import socket

import pytest


def multipart_fields(*chunks):
    from werkzeug.sansio import multipart

    decoder, fields = multipart.MultipartDecoder(b"edge"), []
    for chunk in (*chunks, None):
        decoder.receive_data(chunk)
        for _ in range(50):
            event = decoder.next_event()
            if isinstance(event, multipart.Field):
                fields.append([event.name, b""])
            elif isinstance(event, multipart.Data):
                fields[-1][1] += event.data
            elif isinstance(event, (multipart.NeedData, multipart.Epilogue)):
                break
    return fields


def served_version(handler, threaded):
    from werkzeug.serving import make_server
    from werkzeug.wrappers import Response

    near, far = socket.socketpair()
    options = {"threaded": threaded, "request_handler": handler, "fd": far.fileno()}
    with near, far, make_server("unix://unused", 0, Response("x"), **options) as server:
        server.server_address = ("a.example", 80)
        near.settimeout(1)
        near.sendall(b"GET / HTTP/1.1\r\nHost: a.example\r\n\r\n")
        near.shutdown(socket.SHUT_WR)
        server.finish_request(far, ("local", 0))
        return near.recv(8)


def test_non_ascii_basic_credentials_crash():
    from werkzeug.datastructures import Authorization

    assert Authorization.from_header("Basic YTpi").username == "a"
    assert Authorization.from_header("Basic \xe9\xe9\xe9\xe9") is None


def test_digest_writes_none_as_text():
    from werkzeug.datastructures import WWWAuthenticate

    assert WWWAuthenticate.from_header('Digest realm="r"').to_header() == 'Digest realm="r"'
    assert "None" not in WWWAuthenticate.from_header('Digest realm="r", stale').to_header()


def test_build_error_asks_for_defaults():
    from werkzeug.routing import BuildError, Map, Rule

    urls = Map([Rule("/<slug>", endpoint="post", defaults={"page": 1})]).bind("a.example")
    with pytest.raises(BuildError) as caught:
        urls.build("post")
    assert "slug" in str(caught.value)
    assert "page" not in str(caught.value)


def test_empty_part_swallows_next_part():
    first = b'--edge\r\nContent-Disposition: form-data; name="a"\r\n\r\n'
    rest = b'--edge\r\nContent-Disposition: form-data; name="b"\r\n\r\n1\r\n--edge--\r\n'
    assert multipart_fields(first + rest) == [["a", b""], ["b", b"1"]]
    assert multipart_fields(first, rest) == [["a", b""], ["b", b"1"]]


def test_current_url_decodes_path_twice():
    from werkzeug.wrappers import Request

    def url(path):
        return Request({"wsgi.url_scheme": "http", "HTTP_HOST": "a.example", "PATH_INFO": path}).url

    assert url("/a b") == "http://a.example/a%20b"
    assert url("/%41") == "http://a.example/%2541"


def test_protocol_version_leaks_between_servers():
    from werkzeug.serving import WSGIRequestHandler

    class Quiet(WSGIRequestHandler):
        def log(self, *args):
            pass

    alone = served_version(Quiet, threaded=False)
    assert served_version(Quiet, threaded=True) == b"HTTP/1.1"
    assert served_version(Quiet, threaded=False) == alone


def test_empty_chunk_cuts_range_short():
    from werkzeug.wrappers import Response

    def ranged(*chunks):
        environ = {"REQUEST_METHOD": "GET", "HTTP_RANGE": "bytes=1-4"}
        response = Response(iter(chunks))
        response.make_conditional(environ, accept_ranges=True, complete_length=6)
        return response.get_data()

    assert ranged(b"abc", b"def") == b"bcde"
    assert ranged(b"abc", b"", b"def") == b"bcde"
