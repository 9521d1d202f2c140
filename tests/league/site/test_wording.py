"""Pages say one thing of a season, and say it in words for people."""

import re

import pytest

import league
from league.site import paths
from league.views.prose import linked, prose
from tests.league.site.doubtful import correct, text_of
from tests.league.site.test_about import say
from tests.league.site.test_what_is_so import ADA, SEASON, drawn, opposed, score
from tests.world import World, after, season_file


def test_a_season_that_is_cancelled_after_a_deadline_is_described_alike_everywhere(world, cli):
    opposed(world)
    score(world, 1)
    league.rule(world.folder, cancel=True, reason="Exams.")
    league.publish(world.folder)
    calendar = (world.public / paths.calendar_file("spring")).read_text("utf-8")
    assert re.findall(r"STATUS:(\w+)", calendar) == ["CONFIRMED"] * 2 + ["CANCELLED"] * 3
    schedule = text_of(world, paths.schedule_page("spring"))
    assert "2 Cancelled 3 Cancelled 4 Cancelled" in schedule
    assert "must be in the log" not in schedule
    home = text_of(world, paths.HOME)
    assert "5 Jan 2024 to 12 Jan 2024 2 entries · 3 assets · cancelled after round 1 of 4" in home
    assert "Enter or play" not in home
    for command in ("board", "verify"):
        said = " ".join(cli(command, world.public).out.split())
        assert "spring, cancelled after round 1 of 4: final board through round 1, signed" in said
    assert not [key for key in league.board(world.folder).to_json() if key.startswith("_")]


def test_a_withdrawn_entry_is_told_that_it_cannot_be_eligible(world):
    world.enter("ada"), world.commit("ada", 1), world.release(1), world.reveal("ada")
    league.withdraw(world.folder, key=world.key("ada"))
    league.publish(world.folder)
    for page in (SEASON, paths.entrant_page("ada")):
        assert text_of(world, page).count("It was withdrawn, so it cannot be eligible.") == 1
    assert "It cannot be eligible." in text_of(world, ADA)


def test_no_page_has_raw_values_or_says_a_thing_twice(tmp_path):
    world = World(tmp_path, season=season_file(rules=2)).play("ada", "bob")
    correct(world)
    ruling = league.rule(world.folder, disqualify="bob", reason="Exams.", at=after(4)).index
    league.publish(world.folder)
    raw = r'\d{4}-\d\d-\d\dT|\b\d+[dh]\b|board [0-9a-f]{16}|\."\.|[Rr]ecord (\d+)\b.{,99}see record \1\b'
    for page in set(world.public.rglob("*.html")) - {world.public / paths.APP}:
        assert not re.search(raw, text_of(world, page)), page
    assert f'#r{ruling}">Record {ruling}</a>: The operator' in (world.public / SEASON).read_text("utf-8")
    assert "1 ruling is listed at the top of this page. The rest are below." in drawn(world, SEASON)
    assert "as daily bars" not in text_of(world, SEASON)


def test_entries_that_came_after_an_empty_board_are_counted(world):
    league.publish(world.folder)
    world.enter("ada", "bob", "cy")
    assert "3 entries. The latest board scores no round" in text_of(world, SEASON)
    assert world.verify().checks["site"] == "pass"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Due at 2024-04-18T09:00:00Z.", 'Due at <span class="instant">Thu 18 Apr 2024, 09:00 UTC</span>.'),
        ("2d had a grace of only 1h.", "2d had a grace of only 1 hour."),
        ("It added 2024-99-99T09:00:00Z <b>.", "It added 2024-99-99T09:00:00Z &lt;b&gt;."),
        ('It ruled: "Why?".', "It ruled: &#34;Why?&#34;"),
        ('It ruled: "<b> must stand for 2d".', "It ruled: &#34;&lt;b&gt; must stand for 2d&#34;."),
    ],
)
def test_only_our_own_words_are_reworded(text, shown):
    assert prose(text) == shown


def test_web_addresses_in_the_operators_words_are_links(world):
    keys = ("description", "prizes", "contact", "parcels")
    say(world, "[site]\n" + "".join(f'{key} = "See (https://example.org/{key}?a&b)."\n' for key in keys))
    page = (world.public / paths.HOME).read_text("utf-8")
    assert all(f'See (<a href="https://example.org/{key}?a&amp;b" ' in page for key in keys)


def test_nothing_else_is_a_link():
    text = "javascript:alert(1) www.example.org a@example.org ftp://example.org http://"
    assert linked(text) == text
    assert linked('http://a"><b>') == '<a href="http://a" rel="noreferrer">http://a</a>&#34;&gt;&lt;b&gt;'
