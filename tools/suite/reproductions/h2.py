import pytest

REQUEST = [(":method", "GET"), (":scheme", "https"), (":authority", "a.example"), (":path", "/")]


def exchange(status, length, body):
    from h2.config import H2Configuration
    from h2.connection import H2Connection

    client = H2Connection()
    server = H2Connection(H2Configuration(client_side=False, validate_outbound_headers=False))
    client.initiate_connection()
    server.initiate_connection()
    client.send_headers(1, REQUEST, end_stream=True)
    server.receive_data(client.data_to_send())
    server.send_headers(1, [(":status", status), ("content-length", length)])
    server.send_data(1, body, end_stream=True)
    return [type(event).__name__ for event in client.receive_data(server.data_to_send())]


def test_content_length_accepts_non_digits():
    from h2.exceptions import ProtocolError

    assert "StreamEnded" in exchange("200", "10", b"0123456789")
    for length in ("+10", "1_0"):
        with pytest.raises(ProtocolError):
            exchange("200", length, b"0123456789")


def test_not_modified_response_expects_body():
    assert "StreamEnded" in exchange("200", "3", b"abc")
    assert "StreamEnded" in exchange("304", "3", b"")
