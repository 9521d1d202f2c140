"""The pages on seasons, running a league and the site print what they show."""

from datetime import date, timedelta

import league
from tests.docs.guides import Guide
from tests.world import write_prices


def test_the_season_of_one_page_is_run_by_the_other(tmp_path):
    seasons, running = Guide("docs/seasons.md", tmp_path), Guide("docs/running.md", tmp_path)
    seasons.shell("league init fx --origin example.org/fx", at="2027-01-01T09:00Z")
    seasons.follow("Opening a season", at="2027-01-02T09:00Z")
    seasons.shell(
        "league open fx season.toml; league keygen ada.key --name ada; echo Carry. > notes.md",
        at="2027-01-03T09:00Z",
    )
    for day, heading in enumerate(("tick", "Parcels", "status", "restore"), 4):
        running.follow(heading, at=f"2027-01-{day:02}T09:00Z")
    assert league.verify(tmp_path / "fx-restored/public", since=tmp_path / "fx/public/checkpoint").ok
    fridays = [date(2027, 1, 15) - timedelta(weeks=back) for back in range(70)]
    prices = {asset: {day: 100 + day.day + 1 / 3 for day in fridays} for asset in ("USD", "JPY", "GBP")}
    write_prices(tmp_path / "weekly.csv", prices)
    seasons.follow("Warnings about prices", at="2027-01-16T09:00Z")
    assert not seasons.unused | running.unused


def test_the_page_on_the_site(tmp_path):
    guide = Guide("docs/site.md", tmp_path)
    assert "Unconfirmed" in guide.follow("What `verify` checks")
    assert not guide.unused
