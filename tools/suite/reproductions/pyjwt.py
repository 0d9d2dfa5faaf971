import pytest

SECRET = "s" * 64


def test_ec_jwk_that_is_no_object():
    from cryptography.hazmat.primitives.asymmetric import ec
    from jwt.algorithms import ECAlgorithm
    from jwt.exceptions import InvalidKeyError

    key = ec.derive_private_key(1, ec.SECP256R1()).public_key()
    assert ECAlgorithm.from_jwk(ECAlgorithm.to_jwk(key)).public_numbers() == key.public_numbers()
    with pytest.raises(InvalidKeyError):
        ECAlgorithm.from_jwk("[]")


def test_hmac_jwk_that_is_no_object():
    from jwt.algorithms import HMACAlgorithm
    from jwt.exceptions import InvalidKeyError

    assert HMACAlgorithm.from_jwk('{"kty": "oct", "k": "YWJj"}') == b"abc"
    with pytest.raises(InvalidKeyError):
        HMACAlgorithm.from_jwk("[]")


def test_hmac_jwk_without_key_member():
    from jwt.algorithms import HMACAlgorithm
    from jwt.exceptions import InvalidKeyError

    assert HMACAlgorithm.from_jwk({"kty": "oct", "k": "YWJj"}) == b"abc"
    with pytest.raises(InvalidKeyError):
        HMACAlgorithm.from_jwk({"kty": "oct"})


def test_rsa_jwk_that_is_no_object():
    from jwt.algorithms import RSAAlgorithm
    from jwt.exceptions import InvalidKeyError

    text = '{"kty": "RSA", "e": "AQAB", "n": "' + "_" * 344 + '"}'
    assert RSAAlgorithm.from_jwk(text).public_numbers().e == 65537
    with pytest.raises(InvalidKeyError):
        RSAAlgorithm.from_jwk("[]")


def test_rsa_jwk_bad_numbers_leak_errors():
    from jwt.algorithms import RSAAlgorithm
    from jwt.exceptions import InvalidKeyError

    key = {"kty": "RSA", "e": "AQAB", "n": "_" * 344}
    assert RSAAlgorithm.from_jwk(key).public_numbers().e == 65537
    with pytest.raises(InvalidKeyError):
        RSAAlgorithm.from_jwk({**key, "n": "A"})


def test_surrogate_in_token_leaks_encode_error():
    import jwt

    token = jwt.encode({"a": 1}, SECRET, algorithm="HS256")
    assert jwt.decode(token, SECRET, algorithms=["HS256"]) == {"a": 1}
    with pytest.raises(jwt.InvalidTokenError):
        jwt.decode(token + "\ud800", SECRET, algorithms=["HS256"])


def test_string_issuer_checked_by_substring():
    import jwt

    def decode(payload):
        token = jwt.PyJWS().encode(payload, SECRET, algorithm="HS256")
        return jwt.decode(token, SECRET, algorithms=["HS256"], issuer="urn:shop")

    assert decode(b'{"iss": "urn:shop"}') == {"iss": "urn:shop"}
    for payload in (b'{"iss": 5}', b'{"iss": "shop"}'):
        with pytest.raises(jwt.InvalidTokenError):
            decode(payload)
