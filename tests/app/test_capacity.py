"""Small leagues that ask for a great deal of work. The verifier spares that work, or gives no answer."""

from contextlib import closing

import pytest

from tests.app.nodes import SecondVerifier
from tests.app.two_verifiers import published
from tests.fuzz.stories import DAY, START, line, story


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
