import random
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from cryptography.x509.oid import ExtendedKeyUsageOID

from ledger.anchors.authority import request_token
from ledger.anchors.roots import plain_name, public_roots, read_roots
from ledger.anchors.timestamp import Untrusted, _reading, check_signer, check_token, parse_token
from ledger.errors import BadInput, Corrupt, Unavailable
from tests.services.authority import timestamp_authority
from tests.services.certificates import STAMPING, certify
from tests.services.loopback import serving

DATA = b"a checkpoint\n"
WEB = ExtendedKeyUsageOID.SERVER_AUTH


def new_year(year):
    return int(datetime(year, 1, 1, tzinfo=UTC).timestamp())


@pytest.fixture
def authority():
    with timestamp_authority() as authority:
        yield authority


def test_identrusts_token_verifies_although_its_certificate_has_expired(shared):
    raw = (shared / "vectors/identrust.tsr").read_bytes()
    stamped = int(datetime(2025, 3, 11, 8, 52, 8, tzinfo=UTC).timestamp())
    stamp = check_token(raw, b"hello", read_roots(shared / "vectors/identrust-root.der"))
    assert stamp == ("TrustID Timestamp Authority", stamped, stamped + 1)


def test_digicerts_unsorted_token_leads_to_the_public_roots_and_to_no_other(shared):
    raw = (shared / "vectors/digicert.tsr").read_bytes()
    token = parse_token(raw)
    assert token.authority == "DigiCert Timestamp 2024"
    check_signer(token, public_roots())
    with pytest.raises(Untrusted):
        check_signer(token, read_roots(shared / "vectors/identrust-root.der"))


def test_a_requested_token_verifies(authority):
    before = int(time.time())
    raw = request_token(authority.url, DATA)
    assert before <= check_token(raw, DATA, [authority.root]).time <= time.time()


def test_a_valid_token_about_something_else_is_refused(authority):
    with pytest.raises(Corrupt, match="something else"):
        check_token(authority.stamp(b"another checkpoint\n"), DATA, [authority.root])


def test_a_root_inside_the_token_confers_no_trust(authority):
    raw = authority.stamp(DATA)
    assert authority.root.tbs_certificate_bytes in raw
    namesake = certify(plain_name(authority.root), issues=True).certificate
    for roots in ([], [namesake], public_roots()):
        with pytest.raises(Untrusted, match="Test Authority"):
            check_token(raw, DATA, roots)


def test_the_chain_is_checked_at_the_tokens_time():
    with timestamp_authority(time=new_year(2005), years=(2000, 2010)) as authority:
        assert check_token(authority.stamp(DATA), DATA, [authority.root]).time == new_year(2005)
        for authority.time in (new_year(2000) - 1, new_year(2010) + 1):
            with pytest.raises(Untrusted):
                check_token(authority.stamp(DATA), DATA, [authority.root])


def test_a_backdated_token_is_refused():
    with timestamp_authority(time=new_year(2005)) as authority:
        raw = authority.stamp(DATA).replace(b"20050101000000Z", b"20040101000000Z")
        with pytest.raises(Corrupt, match="not validly signed"):
            check_token(raw, DATA, [authority.root])


@pytest.mark.parametrize(
    ("accuracy", "added"),
    [
        (None, 1),
        ({"seconds": 60}, 61),
        ({"seconds": 86400}, 86401),
        ({"micros": 1}, 2),
        ({"millis": 500}, 2),
        ({"seconds": 1, "millis": 999, "micros": 999}, 3),
    ],
)
def test_the_accuracy_and_a_second_are_added(accuracy, added):
    with timestamp_authority(accuracy=accuracy) as authority:
        stamp = check_token(authority.stamp(DATA), DATA, [authority.root])
    assert stamp.existed_by == stamp.time + added


def test_sha2_is_taken_and_sha1_is_not(authority):
    for name in ("sha384", "sha512"):
        assert check_token(authority.stamp(DATA, name), DATA, [authority.root])
    with pytest.raises(Corrupt, match="other than SHA-256"):
        check_token(authority.stamp(DATA, "sha1"), DATA, [authority.root])


def test_only_a_certificate_for_timestamping_may_sign(authority):
    root = certify("Root", issues=True)

    def check(**usage):
        raw = authority.stamp(DATA, chain=[certify("One", root, **usage), root])
        return check_token(raw, DATA, [root.certificate])

    assert check(usage=STAMPING).authority == "One"
    for usage in (None, WEB):
        with pytest.raises(Corrupt, match="not for timestamping"):
            check(usage=usage)
    with pytest.raises(Corrupt):
        check(usage=STAMPING, critical=False)


def test_an_issuer_for_web_servers_cannot_appoint_an_authority(authority):
    root = certify("Root", issues=True)
    issuer = certify("Web Issuer", root, issues=True, usage=WEB)
    raw = authority.stamp(DATA, chain=[certify("One", issuer, usage=STAMPING), issuer])
    with pytest.raises(Corrupt, match="Web Issuer may not vouch"):
        check_token(raw, DATA, [root.certificate])


def test_a_twin_certificate_cannot_lend_the_signer_its_usage(authority):
    root = certify("Root", issues=True)
    twin = certify("One", certify("Root", issues=True), usage=STAMPING, serial=7)
    with pytest.raises(Corrupt, match="exactly one certificate"):
        check_token(
            authority.stamp(DATA, chain=[certify("One", root, serial=7), twin]), DATA, [root.certificate]
        )


def test_a_damaged_token_is_corrupt_or_says_the_same(authority, capfd, recwarn):
    raw, draw = authority.stamp(DATA), random.Random(1)
    stamp = check_token(raw, DATA, [authority.root])
    for at in range(len(raw)):
        changed = raw[:at] + bytes([raw[at] ^ 1 << draw.randrange(8)]) + raw[at + 1 :]
        # No signature covers the wrapping, or the copy of the root.
        with suppress(Corrupt):
            assert check_token(changed, DATA, [authority.root]) == stamp
    for broken in (b"", b"\x30\x00", raw[:-1], raw + b"\0", bytes.fromhex("30053003020100")):
        with pytest.raises(Corrupt):
            check_token(broken, DATA, [authority.root])
    assert capfd.readouterr().err == ""
    assert not recwarn


def test_a_token_too_large_for_a_record_is_not_read():
    with pytest.raises(Corrupt, match="at most 32,768 bytes"):
        parse_token(bytes(32_769))


def test_a_time_outside_the_logs_range_is_refused(authority):
    stamped = authority.stamp(DATA)
    time = f"{datetime.fromtimestamp(parse_token(stamped).time, UTC):%Y%m%d%H%M%SZ}".encode()
    for wrong in (b"19691231235959Z", b"99991231235959Z"):
        with pytest.raises(Corrupt, match="no usable time"):
            parse_token(stamped.replace(time, wrong))


def test_no_bytes_are_bad_input(authority):
    with pytest.raises(BadInput, match="nothing to timestamp"):
        request_token(authority.url, b"")


def test_a_replayed_reply_is_not_taken(authority):
    old = request_token(authority.url, DATA)
    with serving(lambda *_: (200, old)) as url:
        with pytest.raises(Unavailable, match="answers another request"):
            request_token(url, DATA)
        with pytest.raises(Unavailable, match="something else"):
            request_token(url, b"other bytes")


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (503, b"", "answered 503"),
        (200, b"<html>", "well-formed"),
        (200, bytes.fromhex("30053003020102"), "status 2"),
    ],
)
def test_an_authority_that_gives_no_token_is_an_outage(status, body, cause):
    with serving(lambda *_: (status, body)) as url, pytest.raises(Unavailable, match=cause):
        request_token(url, DATA)


def test_a_name_cannot_steer_the_terminal():
    assert plain_name(certify("a\x1b[2J\nb").certificate) == "a [2J b"


def test_an_interruption_is_not_taken_for_a_bad_token():
    with pytest.raises(KeyboardInterrupt), _reading():
        raise KeyboardInterrupt
