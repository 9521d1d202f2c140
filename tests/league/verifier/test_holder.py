"""A winner signs the payer's challenge, and only the key in force for her entry passes."""

import base64
import shutil
import textwrap

import cbor2
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import league
from league.config.keys import read_keys
from league.errors import BadInput, Corrupt, Refused
from ledger.note import parse_note
from tests.world import World

WORDS = "Pay account 1234, café, word k3v9q"


@pytest.fixture
def played(world):
    world.enter("ada", "bo")
    return world


def prove(world, name="ada", words=WORDS):
    return league.key_show(world.public, key=world.key(name), challenge=words).details["signed"]


def check(world, signed, words=WORDS, entry="ada"):
    return world.verify(entry=entry, challenge=words, signed=signed)


def message(world, entrant="ada", words=WORDS):
    """As docs/format.md gives it."""
    return b"forward-league/1/holder\n" + cbor2.dumps([bytes.fromhex(world.id), entrant, words])


def by_the_specification(world, signed_bytes):
    key = Ed25519PrivateKey.from_private_bytes(read_keys(world.key("ada")).seed)
    return (
        "league-holder:"
        + base64.b64encode(key.public_key().public_bytes_raw() + key.sign(signed_bytes)).decode()
    )


def test_the_proof_is_the_bytes_that_another_library_makes(played):
    assert prove(played) == by_the_specification(played, message(played))


def test_the_working_key_alone_proves_each_of_its_entries_and_writes_nothing(played, cli):
    played.enter("ada", entry="second")
    (played.root / "ada.next.key").unlink()
    size, shown = (
        played.size,
        cli("key", "show", played.public, "--key", played.key("ada"), "--challenge", WORDS),
    )
    assert (played.size, shown.out.count("\n")) == (size, 1)
    for entry in ("ada", "second"):
        ran = cli(
            "verify", played.public, "--entry", entry, "--challenge", WORDS, "--signed", shown.out, "--json"
        )
        assert (ran.status, ran.json["checks"]["holder"]) == (0, "pass")
        assert (ran.json["holder"]["entrant"], ran.json["holder"]["challenge"]) == ("ada", WORDS)


def test_what_mail_does_to_either_text_breaks_nothing(played):
    wrapped = "\r\n> > ".join(textwrap.wrap(proof := prove(played), 9, break_on_hyphens=False))
    mail = f"Dear payer,\r\n\r\n> > {wrapped}\r\nThanks. Once more: {proof}\r\n"
    (file := played.root / "mail.txt").write_text(mail, "utf-16")
    retyped = " Pay\xa0account  1234,\r\ncafe\u0301, word k3v9q\n"
    assert [check(played, each, retyped).checks["holder"] for each in (mail, file, str(file))] == ["pass"] * 3


@pytest.mark.parametrize("other", [WORDS.replace("1234", "1235"), WORDS.lower(), WORDS.replace(" ", "")])
def test_a_proof_of_other_words_fails(played, other):
    report = check(played, prove(played, words=other))
    assert (report.ok, report.checks["holder"]) == (False, "fail")
    assert "other words" in report.failure.reason


def test_a_proof_for_another_league_fails(played):
    (played.root / "other").mkdir()
    other = World(played.root / "other")
    shutil.copy(played.key("ada"), other.root)
    other.enter("ada")
    assert check(other, prove(other)).ok
    assert check(played, prove(other)).checks["holder"] == "fail"


def test_a_signature_for_another_name_or_purpose_fails(played):
    for signed in (message(played, "bo"), message(played).replace(b"holder", b"statement"), WORDS.encode()):
        assert check(played, by_the_specification(played, signed)).checks["holder"] == "fail"


def test_no_challenge_makes_a_checkpoint(played):
    signature = b"\n\xe2\x80\x94 a " + base64.b64encode(bytes(68)) + b"\n"
    with pytest.raises(Corrupt, match="not UTF-8"):
        parse_note(message(played) + b"\n" + signature)


def test_another_entrants_key_fails(played):
    assert "signed with someone else's key" in check(played, prove(played, "bo")).says["holder"]


@pytest.mark.parametrize(("stolen_after", "said"), [(None, "retired it"), (3, "reported it stolen")])
def test_only_the_key_in_force_counts(played, stolen_after, said):
    old, copy = prove(played), shutil.copy(played.key("ada"), played.root / "old.key")
    rotated = league.key_rotate(played.folder, key=played.key("ada"), compromised_after=stolen_after)
    report = check(played, old)
    assert (report.ok, f"record {rotated.index} {said}" in report.says["holder"]) == (False, True)
    assert check(played, prove(played)).ok
    with pytest.raises(Refused, match="no longer in force"):
        league.key_show(played.public, key=copy, challenge=WORDS)


def test_a_key_rotated_in_another_league_still_proves_here(played):
    shutil.copytree(played.folder, played.root / "twin")
    league.key_rotate(played.root / "twin", key=played.key("ada"))
    assert check(played, prove(played)).checks["holder"] == "pass"


@pytest.mark.parametrize(
    ("words", "said"), [("", "empty"), (" \n", "empty"), ("a\u202eb", "U.202E"), ("\udcff", "U.DCFF")]
)
def test_a_challenge_that_cannot_be_read_is_refused_on_both_sides(played, words, said):
    with pytest.raises(BadInput, match=said):
        prove(played, words=words)
    with pytest.raises(BadInput, match=said):
        check(played, prove(played), words)


def test_half_a_question_is_refused_and_never_passed_over(played):
    whole = {"entry": "ada", "challenge": WORDS, "signed": prove(played)}
    for left_out in whole:
        with pytest.raises(BadInput, match=f"`{left_out}`"):
            played.verify(**whole | {left_out: None})
    for half in ({"league": played.public}, {"key": played.key("ada")}):
        with pytest.raises(BadInput, match="both a league and"):
            league.key_show(**half, challenge=WORDS)


def test_a_cut_proof_or_two_are_refused(played):
    with pytest.raises(BadInput, match="no whole proof"):
        check(played, prove(played)[:-1])
    with pytest.raises(BadInput, match="2 different proofs"):
        check(played, f"{prove(played)} {prove(played, 'bo')}")
    with pytest.raises(BadInput, match="no such file"):
        check(played, "proof.txt")
