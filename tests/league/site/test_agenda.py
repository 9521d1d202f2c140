"""Deadlines, the way in, the rules, and what an entry owes."""

import re
from datetime import timedelta

import icalendar
import pytest
from pydantic import BaseModel

import league
from league.config.season import open_season_file, resolve_season
from league.protocol.season import DrandChain
from league.protocol.state import League, Season
from league.site import agenda, app, paths
from league.site.rules import GATES, assets_of, rules_in_words
from scoring.rulebooks import RULEBOOKS
from tests.hosts import add_settings
from tests.league.private.kit import Private
from tests.league.site.doubtful import LiveWorld, afresh, site_of, text_of
from tests.league.site.test_site import broken_links
from tests.world import World, after, before, deadline, season_file

SEASON, ADA = paths.season_page("spring"), paths.entry_page("spring", "ada")
TOPS = (paths.HOME, SEASON, ADA)


def buttons(world, page):
    """Those that show without the script, each with its link, above the section on verifying."""
    html = (world.public / page).read_text("utf-8").partition('id="verify"')[0]
    found = re.findall(r'<a class="button" href="([^"]*)"([^>]*)>([^<]*)', html)
    return {words: link.replace("&amp;", "&") for link, more, words in found if "hidden" not in more}


def events_of(world):
    data = (world.public / paths.calendar_file("spring")).read_bytes()
    assert all(len(line) <= 75 and line.decode() for line in data.removesuffix(b"\r\n").split(b"\r\n"))
    calendar = icalendar.Calendar.from_ical(data)
    assert not [fault for part in calendar.walk() for fault in part.errors]
    return calendar, calendar.walk("VEVENT")


def test_each_top_has_the_next_deadline_and_the_way_in(world):
    world.enter("ada")
    for page in TOPS:
        assert "Next deadline, for round 1 Fri 5 Jan 2024, 14:00 UTC" in text_of(world, page)
        assert buttons(world, page) == {
            "Enter": f"{paths.root_from(page)}app.html#id={world.id}&season=spring"
        }
    assert f'href="../app.html#id={world.id}"' in (world.public / paths.LOG).read_text("utf-8")
    assert (world.public / paths.APP).read_bytes() == app.shipped_app()
    world.commit("ada", 2)
    league.publish(world.folder)
    for page in TOPS:
        assert "Next deadline, for round 2 Fri 12 Jan 2024, 14:00 UTC" in text_of(world, page)
        assert "Entries closed on 5 Jan 2024" in text_of(world, page)
        assert list(buttons(world, page)) == ["Play"]
    world.release(4)
    league.publish(world.folder)
    assert not [page for page in TOPS if "Next deadline" in text_of(world, page) or buttons(world, page)]


def test_the_button_says_who_can_enter(tmp_path):
    assert list(buttons(World(tmp_path / "a", invited=True), SEASON)) == ["Enter by invitation"]
    full = World(tmp_path / "b", season=season_file(entries={"max": 1}))
    full.enter("ada")
    assert list(buttons(full, SEASON)) == ["Play"]
    assert "The season is full" in text_of(full, SEASON)


def test_a_held_out_season_opens_once_its_prices_are_committed(tmp_path):
    world = World(tmp_path, season=season_file(kind="held-out", entries={"close": after(9)}))
    assert "Entries open once the operator has committed" in text_of(world, SEASON)
    assert not buttons(world, SEASON)
    league.commit_data(world.folder, world.prices)
    assert list(buttons(world, SEASON)) == ["Enter"]
    assert "Next deadline, for rounds 1 to 4 Fri 8 Mar 2024, 17:00 UTC" in text_of(world, SEASON)
    assert [each["SUMMARY"].rpartition(": ")[2] for each in events_of(world)[1]] == [
        "entries close",
        "deadline for rounds 1 to 4",
    ]
    world.enter("ada"), world.commit("ada", 1), world.commit("ada", 3)
    league.publish(world.folder)
    assert "Decide rounds 2, 4 When Before Fri 8 Mar 2024, 17:00 UTC" in text_of(world, ADA)


def test_a_season_of_code_is_entered_from_the_command_line(tmp_path):
    world = World(tmp_path, season=season_file(rules=2, entries={"kinds": "code"}))
    text = text_of(world, SEASON)
    assert "Entries close Fri 5 Jan 2024, 14:00 UTC It takes only code" in text
    assert f"league commit strategy ADDRESS #id= {world.id} strategy.py --key me.key --season spring" in text
    assert (buttons(world, SEASON), len(events_of(world)[1])) == ({}, 1)


def test_without_the_app_pages_give_commands_and_publish_warns(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(app, "shipped_app", lambda: None)
        world = World(tmp_path)
        world.enter("ada")
        assert league.publish(world.folder).warnings == (app.NOT_BUILT,)
        assert not [path for path, data in site_of(world.public).items() if b"app.html" in data]
        assert all("league commit decision ADDRESS" in text_of(world, page) for page in TOPS)
        assert not list(broken_links(world.public))
    assert league.publish(world.folder).warnings == ()
    assert all(b"app.html" in data for path, data in site_of(world.public).items() if path.suffix == ".html")


def test_pages_follow_the_clock_when_the_log_does_not_grow(tmp_path, monkeypatch):
    world = LiveWorld(tmp_path, monkeypatch)
    world.enter("ada"), world.commit("ada", 1)
    league.publish(world.folder)
    size = world.size
    for time, words in ((deadline(1), "Decide round 2"), (after(1), "Due since Fri 12 Jan 2024, 16:00 UTC")):
        assert words not in text_of(world, ADA)
        world.now = time.timestamp()
        league.publish(world.folder)
        assert words in text_of(world, ADA)
        assert site_of(world.public) == afresh(world, tmp_path / words[:3])
    assert world.size == size


def test_the_calendar_has_every_deadline_and_follows_rulings(tmp_path, monkeypatch):
    world = LiveWorld(tmp_path, monkeypatch)
    title = "Liga; de José, \\ " + "ü" * 80
    add_settings(world, f"[site]\ntitle = '{title}'")
    league.publish(world.folder)
    calendar, events = events_of(world)
    assert title[:6] in str(calendar["X-WR-CALNAME"]).replace("\\;", ";")
    assert "ü" * 80 in str(calendar["X-WR-CALNAME"])
    assert [(each["SUMMARY"], each.decoded("DTSTART")) for each in events] == [
        ("spring: entries close", deadline(1)),
        *((f"spring: deadline for round {number}", deadline(number)) for number in (1, 2, 3, 4)),
    ]
    assert "keeps what it holds, and does not trade" in events[1]["DESCRIPTION"]
    world.now += 60
    afresh(world, tmp_path / "one"), setattr(world, "now", world.now + 60), afresh(world, tmp_path / "two")
    assert (
        len({(tmp_path / each / paths.calendar_file("spring")).read_bytes() for each in ("one", "two")}) == 1
    )
    world.now = before(3).timestamp()
    league.rule(world.folder, cancel=True, reason="Over.")
    league.publish(world.folder)
    _, later = events_of(world)
    assert [each["UID"] for each in later] == list(dict.fromkeys(each["UID"] for each in events))
    assert [(each["STATUS"], each["SEQUENCE"]) for each in later[:2]] == [("CONFIRMED", 1), ("CANCELLED", 1)]


def test_a_long_schedule_is_listed_in_stretches_that_stay_ahead():
    rules = resolve_season(open_season_file(season_file(rounds=4_500)))
    listed = [agenda.listed_rounds(Season("spring", 1, b"", released=n), rules) for n in (0, 1_000, 4_500)]
    assert listed == [range(1, 2_001), range(1_001, 3_001), range(2_501, 4_501)]


def test_every_asset_is_listed(tmp_path):
    assets = [f"S{number}" for number in range(300)]
    assert " ".join(assets) in text_of(World(tmp_path, season=season_file(assets=assets)), SEASON)


OTHER_VALUES = {
    "version": 1, "kind": "forward", "assets": ("AAA", "BBB"), "aliases": {"A": "AAA"}, "source": "A vendor",
    "close": "17:00 UTC", "periods_per_year": "52", "holding": "rebalance", "fill": "open", "missed": "flat",
    "gaps": "carry", "max_gap": None, "cash_rate": "0.04", "benchmark": "none", "preset": "standard",
    "rank": "sharpe", "disputes": 60, "recovery": "operator", "board_every": 3, "round_keys": (b"",),
    "markets": {"XNYS": ()}, "entries.close": 2 * 10**9, "entries.late": True, "entries.max": 7,
    "entries.per_entrant": 2, "entries.kinds": "code", "reveal.after": 60, "reveal.grace": 60,
    "reveal.seal": "operator", "costs.fee_bps": "1", "costs.spread_bps": "1", "costs.impact_bps": "1",
    "reveal.chain": DrandChain(hash=bytes(32), public_key=bytes(96), genesis=1, period=3),
    "costs.borrow_bps": "1", "costs.financing_bps": "1", "mandate.max_gross": "2", "mandate.min_gross": "0.5",
    "mandate.max_weight": "0.5", "mandate.max_drawdown": "0.5", "code.seeds": 2, "code.windows": 2,
    "code.liquidate": True, "code.warmup": 5, "code.lag": 2, "code.every": 2, "code.mask": True,
    "code.timeout": 5, "code.memory_mb": 99, "code.history": 99, "rounds": (), "gates": (),
}  # fmt: skip


def test_every_key_of_the_rules_changes_their_words():
    file = season_file(rules=2, kind="held-out", entries={"close": before(1)})

    def words(key=None, value=None):
        rules = resolve_season(open_season_file(file))
        table, _, inner = (key or "").partition(".")
        if inner:
            value = getattr(rules, table).model_copy(update={inner: value})
        rules = rules.model_copy(update={table: value} if key else {})
        vars(rules).pop("judging", None)
        season, about = Season("spring", 1, b""), League(b"", "", "open", False, (), b"", b"")
        return rules_in_words(about, season, rules, True), assets_of(season, rules)

    keys = {
        key
        for name, part in resolve_season(open_season_file(file))
        for key in ([f"{name}.{each}" for each, _ in part] if isinstance(part, BaseModel) else [name])
    }
    # The name is the page's title, the scorer goes with the version, and `judging` is derived.
    assert keys - {"name", "scorer", "judging"} == OTHER_VALUES.keys()
    assert [key for key, value in OTHER_VALUES.items() if words(key, value) == words()] == []
    presets = [each for book in RULEBOOKS.values() for each in book.presets.values()]
    assert {gate.name for each in presets for gate in each.gates} <= GATES.keys()


def test_the_rules_give_their_figures(tmp_path):
    costs, mandate = {"fee_bps": 2.5, "borrow_bps": 100}, {"max_gross": 1.5, "max_weight": 0.125}
    file = season_file(costs=costs, mandate=mandate, missed="repeat", reveal={"after": "36h"})
    text = text_of(World(tmp_path, season=file), SEASON)
    for words in (
        "a fee of 0.025% of the value traded; 1% a year on short positions",
        "at most 150% of the portfolio. No asset may have more than 12.5%",
        "2 hours before each round starts",
        "trades back to its last weights",
        "due 36 hours after its round ends",
    ):
        assert words in text


def test_an_entry_is_told_all_that_it_owes(world):
    world.enter("ada")
    for number in (1, 2, 4):
        world.commit("ada", number, at=before(1))
    world.release(2)
    league.publish(world.folder)
    text = text_of(world, ADA)
    assert "It owes reveals for rounds 1 to 2." in text
    assert "It owes reveals for rounds 1 to 2." in text_of(world, SEASON)
    assert "Its decision for round 4 is sealed" in text
    assert "Reveal rounds 1 to 2 When Due since Fri 12 Jan 2024, 16:00 UTC" in text
    assert "that is Fri 9 Feb 2024, 16:00 UTC at the earliest" in text
    assert f"league reveal decision ADDRESS #id= {world.id} --key KEY --season spring --entry ada" in text
    assert "the entry is disqualified for good" in text
    world.release(4)
    league.publish(world.folder)
    assert "Reveal rounds 1 to 2, 4" in text_of(world, ADA)
    assert "Before Fri 9 Feb 2024, 17:00 UTC" in text_of(world, ADA)
    league.publish(world.folder, at=after(4) + timedelta(days=7))
    assert "What is due" not in text_of(world, ADA)


@pytest.mark.parametrize(("missed", "words"), [("drift", "keeps what it holds"), ("flat", "holds only cash")])
def test_an_entry_is_told_what_a_missed_round_does(tmp_path, missed, words):
    world = World(tmp_path, season=season_file(missed=missed))
    world.enter("ada")
    told = re.search("Decide round 1 When Before (.*?UTC).*Otherwise (.*?)[,.]", text_of(world, ADA))
    assert told[1] == "Fri 5 Jan 2024, 14:00 UTC"
    assert told[2].startswith(f"The entry {words}")


def test_code_is_told_to_reveal_itself_and_a_private_entry_is_told_of_no_reveal(world, tmp_path):
    (code := tmp_path / "strategy.py").write_text("def decide(view): ...")
    league.commit_strategy(world.folder, code, key=world.key("ada"), code=True)
    assert "Reveal the code When From Fri 12 Jan 2024, 16:00 UTC" in text_of(world, ADA)
    assert "Open the app with" not in text_of(world, ADA)
    private = Private(tmp_path / "private").decide()
    private.score(1)
    assert "Its decision for round 3 is sealed" in text_of(private, ADA)
    assert "league reveal" not in text_of(private, ADA)
    assert "There are none: a viewing key opens decisions" in text_of(private, SEASON)
