from unittest.mock import Mock

import pytest
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA44PublicKey

from ledger.anchors.cosignature import (
    COSIGNATURE_V1,
    ML_DSA_44,
    cosign,
    cosigned_at,
    parse_key,
    parse_witness_key,
)
from ledger.errors import BadInput, Corrupt
from ledger.keys import Signer
from ledger.note import Note, NoteKey

TEXT = "log.example\n5\n" + "A" * 43 + "=\n"
SIGNER = Signer(bytes(32))
KEY = NoteKey("witness.example", SIGNER.public, COSIGNATURE_V1)


def line_at(time):
    return cosign(TEXT, KEY.name, SIGNER, time)


def test_a_cosignature_is_a_time_and_a_signature_over_the_specified_message():
    signature = line_at(0x01020304).signature
    assert signature[:8] == b"\0\0\0\0\1\2\3\4"
    message = b"cosignature/v1\ntime 16909060\n" + TEXT.encode()
    Ed25519PublicKey.from_public_bytes(KEY.public).verify(signature[8:], message)


def test_the_earliest_line_gives_the_time_and_strangers_are_ignored():
    stranger = cosign(TEXT, KEY.name, Signer(bytes([1] * 32)), 5)
    assert cosigned_at(Note(TEXT, (line_at(30), stranger, line_at(20))), KEY) == 20
    assert cosigned_at(Note(TEXT, (stranger,)), KEY) is None


def test_a_changed_byte_of_the_time_or_the_signature_is_refused():
    line = line_at(1000)
    for at in range(72):
        changed = bytearray(line.signature)
        changed[at] ^= 1
        with pytest.raises(Corrupt, match="does not match"):
            cosigned_at(Note(TEXT, (line._replace(signature=bytes(changed)),)), KEY)


def test_a_cosignature_of_another_checkpoint_is_refused():
    with pytest.raises(Corrupt, match="does not match"):
        cosigned_at(Note(TEXT.replace("5", "6"), (line_at(1000),)), KEY)


@pytest.mark.parametrize("time", [0, 2**63])
def test_a_time_that_is_no_time_is_refused(time):
    with pytest.raises(Corrupt, match="no usable time"):
        cosigned_at(Note(TEXT, (line_at(time),)), KEY)


def test_keys_are_read_back_even_with_a_plus_in_their_base64():
    keys = [KEY._replace(public=Signer(bytes([seed] * 32)).public) for seed in range(20)]
    assert any(str(key).count("+") > 2 for key in keys)
    assert [parse_witness_key(str(key)) for key in keys] == keys


def test_the_key_of_gos_checksum_database_is_read():
    key = parse_key("sum.golang.org+033de0ae+Ac4zctda0e5eza+HJyk9SxEdh+s3Ux18htTTAD8OuAn8")
    assert (key.name, key.algorithm) == ("sum.golang.org", 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a verifier key"),
        (str(KEY)[:-1], "not a verifier key"),
        ("\udcff" + str(KEY), "not a verifier key"),
        ("x" + str(KEY), "does not match"),
        (str(KEY._replace(public=b"\1" + bytes(31))), "not a sound"),
        (str(KEY._replace(algorithm=1)), "a log's key"),
        (str(KEY._replace(algorithm=5)), "of type 5"),
        (str(KEY._replace(algorithm=6, public=bytes(1311))), "not a whole ML-DSA-44 key"),
    ],
    ids=range(8),
)
def test_a_bad_witness_key_is_explained(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_witness_key(text)


def test_an_algorithm_that_this_build_lacks_is_no_pass(monkeypatch):
    lacking = Mock(side_effect=UnsupportedAlgorithm("ML-DSA"))
    monkeypatch.setattr(MLDSA44PublicKey, "from_public_bytes", lacking)
    key = NoteKey(KEY.name, bytes(1_312), ML_DSA_44)
    line = line_at(1000)._replace(key_id=key.id, signature=(1000).to_bytes(8) + bytes(2_420))
    with pytest.raises(Corrupt, match="cannot check"):
        cosigned_at(Note(TEXT, (line,)), key)
