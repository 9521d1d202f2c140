"""Rules that random leagues seldom break, and that no other rule would catch. Both verifiers are asked."""

import pytest

import league
from league.protocol.view_keys import ViewKey
from ledger.hashing import blob_digest
from ledger.tiles import blob_path
from tests.app.two_verifiers import published
from tests.fuzz.stories import DAY, KEY, SALT, START, line, prices, story


def refused(lines, last, folder):
    """Gives the reason. `league.verify` holds the TypeScript verifier to the same record."""
    failure = league.verify(published(lines, folder, last)).failure
    assert failure.index == len(lines)
    return failure.reason


def until(name, kind):
    """A story's lines before its first of this kind, and that line."""
    lines = story(name)
    at = [each["kind"] for each in lines].index(kind)
    return lines[:at], lines[at]


@pytest.mark.parametrize(
    ("name", "part", "change", "reason"),
    [
        ("forward", None, {"assets": []}, "assets"),
        ("forward", "mandate", {"min_gross": "2"}, "min_gross is above"),
        ("held-out", "entries", {"late": True}, "no late entries"),
        ("rules 2", "reveal", {"seal": "self"}, "recovery"),
        ("private", "entries", {"kinds": "both"}, "a private season needs"),
    ],
)
def test_rules_whose_parts_do_not_fit(tmp_path, name, part, change, reason):
    lines, opening = until(name, "season-opened")
    rules = opening["body"]["rules"]
    (rules[part] if part else rules).update(change)
    assert reason in refused(lines, opening, tmp_path)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"time": START + 4 * DAY}, "later than the last bar"),
        ({"asset": 2}, "beyond the season's"),
        ({"asset": None, "news": "x" * 2**23}, "a release may have"),
    ],
)
def test_side_data(tmp_path, change, reason):
    lines, release = until("rules 2", "data-revealed")
    release["body"]["side"] = {
        "items": [{"time": START, "asset": 0, "news": None, "fundamentals": {}} | change]
    }
    assert reason in refused(lines, release, tmp_path)


def test_the_strategy_of_an_entry_that_is_set_aside(tmp_path):
    lines, _ = until("rules 2", "data-revealed")
    reveal = line(4, None, "strategy-revealed", season="s", entry="bob", salt=SALT)
    assert "can publish no strategy" in refused(lines, reveal, tmp_path)


def test_one_revision_too_many(tmp_path):
    lines, first = until("forward", "decision-committed")
    *allowed, last = (first | {"body": first["body"] | {"revision": number}} for number in range(1, 102))
    assert "100 revisions" in refused([*lines, *allowed], last, tmp_path)


def test_a_true_reveal_in_a_private_season(tmp_path):
    lines, decision = until("private", "decision-committed")
    decision["body"] |= {"escrow": bytes(80)}
    reveal = line(4, None, "decision-revealed", season="s", entry="amy", round=1, salt=SALT)
    assert "takes no reveals" in refused([*lines, decision], reveal, tmp_path)


def test_a_correction_of_a_round_that_has_no_prices(tmp_path):
    lines, _ = until("forward", "data-revealed")
    early = line(
        4, "operator", "data-corrected", season="s", first=1, last=1, prices=prices(0, 3), reason="x"
    )
    assert "only those can be corrected" in refused(lines, early, tmp_path)


def test_a_later_published_key_must_lead_to_the_earlier_one(tmp_path):
    lines, other = story("private")[:-1], ViewKey(3, b"o" * 32)
    lines[4]["body"]["rules"]["round_keys"] = [KEY.public_key(1), other.public_key(2), other.public_key(3)]
    act = {"act": "publish-key", "through": 3, "secret": other.secret}
    ruling = line(9, "operator", "ruling", season="s", ruling=act, reason="why")
    assert "not the viewing key" in refused(lines, ruling, tmp_path)


def test_a_malformed_body_is_named_before_its_author_is_judged(tmp_path):
    lines, rotation = until("forward", "key-rotated")
    del rotation["body"]["entrant"]
    assert "malformed key-rotated" in refused(lines, rotation, tmp_path)


def test_a_trace_that_is_missing(tmp_path):
    lines = story("forward")
    next(each for each in lines if each["kind"] == "run-recorded")["body"]["trace"] = b"what it did"
    (published(lines, tmp_path) / blob_path(blob_digest(b"what it did"))).unlink()
    assert "is missing" in league.verify(tmp_path).failure.reason
