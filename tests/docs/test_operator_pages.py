"""The pages on seasons, running a league and the site print what they show."""

import league
from tests.docs.guides import Guide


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
    assert not seasons.unused | running.unused


def test_the_page_on_the_site(tmp_path):
    guide = Guide("docs/site.md", tmp_path)
    assert "Verified" in guide.follow("What `verify` checks")
    assert not guide.unused
