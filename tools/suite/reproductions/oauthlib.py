from urllib.parse import parse_qs, urlsplit

import pytest

FORM = "application/x-www-form-urlencoded"
AUTHORIZE = "https://as.example/auth?client_id=c&redirect_uri=https%3A%2F%2Fapp.example%2Fcb"


def agreeable_validator():
    from oauthlib.oauth2 import RequestValidator

    class Validator(RequestValidator):
        def agree(self, *args, **kwargs):
            return True

        validate_client_id = validate_redirect_uri = validate_response_type = agree
        validate_user_match = save_authorization_code = save_token = agree

        def validate_scopes(self, client_id, scopes, *args, **kwargs):
            return "forbidden" not in scopes

    return Validator()


def test_pair_list_loses_repeated_keys():
    from oauthlib.common import Request

    assert Request("https://a.example/", body=[("k", "1")]).decoded_body == [("k", "1")]
    pairs = [("k", "1"), ("k", "2")]
    assert Request("https://a.example/", body=pairs).decoded_body == pairs


def test_dict_probe_consumes_iterator():
    from oauthlib.common import to_unicode

    assert dict(to_unicode([("key", "value")])) == {"key": "value"}
    assert dict(to_unicode(pair for pair in [("key", "value")])) == {"key": "value"}


def test_parameter_body_not_form_encoded():
    from oauthlib.oauth1 import Client

    def signed_body(body):
        return Client("key").sign("https://a.example/", "POST", body, {"Content-Type": FORM})[2]

    assert signed_body("k=v") == "k=v"
    assert signed_body({"k": "v"}) == "k=v"


def test_form_content_type_with_charset_refused():
    from oauthlib.oauth1 import Client

    def authorization(content_type):
        client = Client("key", nonce="n", timestamp="1")
        signed = client.sign("https://a.example/", "POST", "k=v", {"Content-Type": content_type})
        return signed[1]["Authorization"]

    assert "oauth_signature=" in authorization(FORM)
    assert authorization(f"{FORM}; charset=UTF-8") == authorization(FORM)


def test_error_description_is_a_tuple():
    from oauthlib.oauth1 import RequestTokenEndpoint, RequestValidator

    def description(uri):
        endpoint = RequestTokenEndpoint(RequestValidator())
        headers = {"Authorization": 'OAuth oauth_nonce="n"'}
        _, body, status = endpoint.create_request_token_response(uri, headers=headers)
        assert status == 400
        return parse_qs(body)["error_description"][0]

    assert "%s" not in description("https://a.example/")
    assert "%s" not in description("https://a.example/?oauth_token=t")


def test_null_expires_in_crashes():
    from oauthlib.oauth2 import Client

    assert Client("c", token={"access_token": "t", "expires_in": 60}).expires_in == 60
    assert Client("c", token={"access_token": "t", "expires_in": None}).access_token == "t"


def test_authorization_headers_shared():
    from oauthlib.oauth2 import WebApplicationClient

    def headers():
        return WebApplicationClient("c").prepare_authorization_request("https://as.example/")[1]

    first = headers()
    assert first["Content-Type"] == FORM
    first["X-Mine"] = "1"
    try:
        assert "X-Mine" not in headers()
    finally:
        del first["X-Mine"]


def test_hybrid_errors_put_in_query():
    from oauthlib.openid import Server

    def redirect(scope):
        uri = f"{AUTHORIZE}&response_type=code+token&scope=openid+{scope}"
        validator = agreeable_validator()
        response = Server(validator).create_authorization_response(uri, scopes=["openid", scope])
        return urlsplit(response[0]["Location"])

    assert "code" in parse_qs(redirect("read").fragment)
    assert "error" in parse_qs(redirect("forbidden").fragment)


def test_blank_response_type_accepted():
    from oauthlib.oauth2 import MobileApplicationServer, OAuth2Error

    validate = MobileApplicationServer(agreeable_validator()).validate_authorization_request
    assert validate(f"{AUTHORIZE}&scope=read&response_type=token")[0] == ["read"]
    with pytest.raises(OAuth2Error):
        validate(f"{AUTHORIZE}&scope=read&response_type=")


def test_nonce_missing_from_request_info():
    from oauthlib.oauth2 import Server

    uri = f"{AUTHORIZE}&response_type=code&scope=openid&login_hint=ann&nonce=n1"
    _, info = Server(agreeable_validator()).validate_authorization_request(uri)
    assert info["login_hint"] == "ann"
    assert info.get("nonce") == "n1"


def test_text_expires_at_overwritten():
    from oauthlib.oauth2.rfc6749.parameters import parse_expires

    stamp = "2031-05-06T07:08:09Z"
    assert parse_expires({"expires_at": stamp})[1] == stamp
    assert parse_expires({"expires_at": stamp, "expires_in": 60})[1] == stamp


def test_zero_expires_in_never_expires():
    from oauthlib.oauth2.rfc6749.parameters import parse_expires

    assert parse_expires({"expires_in": 60})[2] is not None
    assert parse_expires({"expires_in": 0})[2] is not None
