from pathlib import Path

import pytest

from tests.league.sources.kit import daily, fetch, rows
from tests.services.ecb import ecb_double
from tests.services.yahoo import yahoo_double

FIRST = {"2024-01-08": [100.0]}


@pytest.fixture
def ecb(net):
    return ecb_double(net, {"USD": daily("2024-01-08", 1), "JPY": daily("2024-01-08", 1)})


def files(net):
    return [each for each in Path(net.env["LEAGUE_CACHE"]).rglob("*") if each.is_file()]


def test_a_finished_download_is_reused_only_when_the_cache_is_asked_for(ecb):
    fetch("ecb", ["USD"], cached=True)
    ecb.prices["USD"]["2024-01-08"] = 5.0
    assert rows(fetch("ecb", ["USD"], cached=True)) == FIRST
    assert rows(fetch("ecb", ["USD"])) == {"2024-01-08": [5.0]}


def test_only_the_assets_that_are_not_kept_are_fetched(net, ecb):
    fetch("ecb", ["JPY"], cached=True)
    assert rows(fetch("ecb", ["USD", "JPY"], cached=True)) == {"2024-01-08": [100.0, 100.0]}
    assert "JPY" not in net.requests[-1].path


def test_neither_an_unfinished_span_nor_a_missing_asset_is_kept(net, ecb):
    fetch("ecb", ["USD"], now="2024-02-01T11:59Z", cached=True)
    fetch("ecb", ["XXX"], cached=True)
    assert files(net) == []
    fetch("ecb", ["USD"], now="2024-02-01T12:00Z", cached=True)
    assert len(files(net)) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data.replace(b"100.0", b"700.0")])
def test_a_damaged_file_is_fetched_again(net, ecb, damage):
    fetch("ecb", ["USD"], cached=True)
    (file,) = files(net)
    sound = file.read_bytes()
    file.write_bytes(damage(sound))
    assert rows(fetch("ecb", ["USD"], cached=True)) == FIRST
    assert file.read_bytes() == sound


def test_a_cache_that_cannot_be_written_is_done_without(net, ecb):
    Path(net.env["LEAGUE_CACHE"]).write_text("a file in the folder's place")
    assert rows(fetch("ecb", ["USD"], cached=True)) == FIRST


def test_a_longer_span_is_not_joined_to_a_history_from_before_a_split(net):
    yahoo = yahoo_double(net, {"ACME": {"2024-01-08": 400.0, "2024-02-05": 100.0}})
    assert rows(fetch("yahoo", ["ACME"], cached=True)) == {"2024-01-08": [400.0]}
    yahoo.splits["ACME"] = {"2024-02-05": 4}
    longer = fetch("yahoo", ["ACME"], end="2024-02-29", cached=True)
    assert rows(longer) == {"2024-01-08": [100.0], "2024-02-05": [100.0]}
