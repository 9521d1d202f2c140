"""Small leagues that ask for a great deal of work. The verifier spares that work, or gives no answer."""

from contextlib import closing

import pytest

import league
from league.protocol.view_keys import ViewKey
from tests.app.nodes import SecondVerifier
from tests.app.two_verifiers import publish
from tests.fuzz.stories import DAY, KEY, START, Fold, line, story


def published(lines, folder, last=None):
    """The `last` line is not put to Python's rules."""
    fold = Fold().play(lines)
    assert len(fold.records) == len(lines)
    if last:
        body = fold._filled(last["kind"], last["body"], last["time"])
        fold.records.append(fold.record(last["signer"], last["kind"], body, last["time"]))
    publish(fold, fold.records, folder)
    return folder


@pytest.mark.parametrize(("distinct", "error"), [(2, None), (5, "Unavailable")])
def test_a_blob_that_is_named_again_is_read_once_or_counted(tmp_path, distinct, error):
    lineages = [bytes([number % distinct]) * 10_000 for number in range(20)]
    named = [
        line(0, "amy", "trials-recorded", number=number, trials=1, lineage=lineage)
        for number, lineage in enumerate(lineages)
    ]
    with closing(SecondVerifier(tmp_path, {"MAX_READ_BYTES": 80_000})) as second:
        assert second(published([*story("forward")[:5], *named], tmp_path / "public")).get("error") == error


def test_rounds_that_share_one_bar_count_towards_its_memory(second, tmp_path):
    lines, assets = story("forward")[:5], [f"A{number}" for number in range(5_000)]
    rounds = [{"deadline": time - 1, "start": time, "end": time + 1} for time in range(START, START + 7_000)]
    lines[-1]["body"]["rules"] |= {"assets": assets, "rounds": rounds}
    prices = {"assets": assets, "times": [START, START + DAY], "close": [["1"] * 5_000] * 2}
    prices |= {"before": [None] * 5_000, "columns": {}}
    release = line(2, "operator", "data-revealed", season="s", first=1, last=7_000, prices=prices, salt=None)
    assert "too large to score here" in second(published(lines, tmp_path, release))["message"]


def test_a_trace_of_long_keys(second, tmp_path):
    lines = story("forward")
    run = next(each for each in lines if each["kind"] == "run-recorded")
    run["body"]["trace"] = {f"{number:020000}": None for number in range(101)}
    assert "too many long keys" in second(published(lines, tmp_path))["message"]


def test_a_later_published_key_must_lead_to_the_earlier_one(tmp_path):
    """The rounds of the earlier one are not derived again."""
    lines, other = story("private")[:-1], ViewKey(3, b"o" * 32)
    lines[4]["body"]["rules"]["round_keys"] = [KEY.public_key(1), other.public_key(2), other.public_key(3)]
    act = {"act": "publish-key", "through": 3, "secret": other.secret}
    ruling = line(9, "operator", "ruling", season="s", ruling=act, reason="why")
    assert league.verify(published(lines, tmp_path, ruling)).failure.index == len(lines)
