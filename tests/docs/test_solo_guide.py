import re
import shutil
from datetime import date, datetime, timedelta

import league
from tests.docs.guides import Guide
from tests.outside import program
from tests.services.authority import timestamp_authority
from tests.world import made_up_prices, write_prices


def test_the_solo_guide_keeps_positions_secret_for_thirty_days(tmp_path):
    program("curl")
    guide, host, shift = (
        Guide("docs/guide-solo.md", tmp_path),
        tmp_path / "www",
        date(2026, 11, 2) - date(2023, 10, 2),
    )
    host.mkdir()
    prices = {
        asset: {day + shift: price for day, price in series.items()}
        for asset, series in zip(("SPY", "TLT", "GLD"), made_up_prices().values(), strict=True)
    }
    with timestamp_authority() as authority:
        filled = {
            "PRICES_URL": write_prices(tmp_path / "vendor.csv", prices).as_uri(),
            "AUTHORITY_URL": authority.url,
            "HOST_FOLDER": host,
        }

        def follow(heading, at):
            authority.time = int(datetime.fromisoformat(at).timestamp())
            return guide.follow(heading, replace=filled, at=at)

        def shell(script, at):
            """For a day whose output the page does not show."""
            authority.time = int(datetime.fromisoformat(at).timestamp())
            return guide.shell(script, at=at)

        filled["LEAGUE_ID"] = re.search("League id: (.*)", follow("Set up", "2027-02-26T12:00Z"))[1]
        follow("Each day", "2027-03-01T20:30Z")
        follow("Let someone follow you", "2027-03-01T20:50Z")
        shell("league tick record", "2027-03-31T23:00Z")
        assert league.board(host).through_round == 0
        assert not any(b"decision-revealed" in path.read_bytes() for path in host.glob("tile/entries/*/*"))

        follow("Each evening", "2027-04-01T23:00Z")
        board = league.board(host)
        first, second = date(2027, 3, 1), date(2027, 3, 1) + timedelta(days=1)
        weights = {"SPY": 0.4, "TLT": 0.35, "GLD": 0.25}
        gross = sum(
            share * (prices[name][second] / prices[name][first] - 1) for name, share in weights.items()
        )
        assert board.through_round == 1
        assert abs(board.rows[0].figures["total_return"] - (gross - 0.0002)) < 1e-5
        write_prices(tmp_path / "hers.csv", prices)
        assert "me" in follow("Show it", "2027-04-02T09:00Z")
        (tmp_path / "policy").write_text(f"#@ timestamp-roots file {authority.root_file}\nquorum none\n")
        assert league.verify(host, policy=tmp_path / "policy").checks["timing"] == "timestamped"

        shutil.copytree(tmp_path / "record/private", tmp_path / "backup/private")
        shutil.rmtree(tmp_path / "record")
        follow("After losing the machine", "2027-04-02T10:00Z")
        shell(
            "league commit decision record weights.csv --key me.key; league tick record", "2027-04-02T19:00Z"
        )
    assert league.verify(host, since=tmp_path / "backup/private/published.checkpoint").ok
    assert not guide.unused
