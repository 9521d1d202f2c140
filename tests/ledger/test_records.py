import pytest

from ledger import codec
from ledger.errors import Corrupt
from ledger.hashing import ZERO, prefix
from ledger.keys import Signer, is_signed, is_sound_key
from ledger.records import Head, Statement, check_link, check_record, format_record, sign

SIGNER = Signer(bytes(range(32)))
HEAD = Head(3, b"h" * 32, 100)


def record(head=HEAD, time=100, **changes):
    fields = {
        "version": 1,
        "league": ZERO,
        "kind": "note",
        "key": SIGNER.public,
        "after": None,
        "body": {"a": 1},
    }
    return format_record(sign(Statement(**fields | changes), SIGNER), head, time)


def edited(change):
    value = codec.decode(record())
    change(value)
    return codec.encode(value)


def test_only_the_honest_ed25519_edge_case_is_accepted(shared):
    accepted = []
    for line in (shared / "vectors/ed25519-edges.txt").read_text().splitlines():
        name, *parts = line.split()
        key, message, signature = map(bytes.fromhex, parts)
        accepted += [name] * (is_sound_key(key) and is_signed(key, message, signature))
    assert accepted == ["honest"]


def test_a_record_moves_the_head_on():
    checked = check_record(record(after=HEAD.hash, time=101))
    assert check_link(HEAD, checked) == Head(4, checked.hash, 101)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (edited(lambda value: value["statement"]["body"].update(a=2)), "signature does not match"),
        (edited(lambda value: value["statement"].update(league=b"x" * 32)), "signature does not match"),
        (edited(lambda value: value.update(signature=None)), "come together"),
        (edited(lambda value: value["statement"].update(key=None)), "come together"),
        (edited(lambda value: value["statement"].update(version=2, more=1)), "upgrade"),
        (edited(lambda value: value.update(more=1)), "extra"),
        (record(body={"a": bytes(65_536)}), "at most 65,535 bytes"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_malformed_or_forged_record_is_refused(raw, cause):
    with pytest.raises(Corrupt, match=cause):
        check_record(raw)


def test_true_is_not_version_1():
    def resigned(value):
        value["statement"]["version"] = True
        value["signature"] = SIGNER.sign(prefix("statement") + codec.encode(value["statement"]))

    with pytest.raises(Corrupt, match="version"):
        check_record(edited(resigned))


def test_a_signature_made_without_the_domain_prefix_is_refused():
    raw = edited(lambda value: value.update(signature=SIGNER.sign(codec.encode(value["statement"]))))
    with pytest.raises(Corrupt, match="signature does not match"):
        check_record(raw)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (record(HEAD._replace(size=4)), "calls itself record 4"),
        (record(HEAD._replace(hash=ZERO)), "does not name the hash"),
        (record(time=99), "earlier"),
        (record(after=ZERO), "signed to follow another"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_record_out_of_its_place_is_refused(raw, cause):
    with pytest.raises(Corrupt, match=cause):
        check_link(HEAD, check_record(raw))
