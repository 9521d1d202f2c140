import re
from itertools import count

import pytest

import league
from league.reader.cautions import Rescorer
from league.site import cautions, paths
from league.store import score_cache
from tests.league.site.doubtful import NO_GATES, LiveWorld, afresh, autumn, correct, foresee, site_of, text_of
from tests.world import World, after, before, season_file, start

SEASON, ADA, BOB = (
    paths.season_page("spring"),
    paths.entry_page("spring", "ada"),
    paths.entry_page("spring", "bob"),
)
GREEN, DAY = "#1a7a4c", 86_400


@pytest.fixture
def live(tmp_path, monkeypatch):
    return lambda **rules: LiveWorld(tmp_path, monkeypatch, season_file(**rules))


@pytest.fixture
def publish(tmp_path):
    """It also checks that the site is the one made afresh, and that `verify` passes it."""
    numbers = count()

    def publish(world, **options):
        league.publish(world.folder, **options)
        assert site_of(world.public) == afresh(world, tmp_path / f"fresh-{next(numbers)}")
        assert world.verify().checks["site"] == "pass"

    return publish


def html(world, path):
    return (world.public / path).read_text("utf-8")


def shown(world, path):
    """The labels of the cautions on a page, without the notice that waits for the reader's clock."""
    found = re.search(r'<dl class="cautions" aria-label="Cautions">(.*?)</dl>', html(world, path), re.DOTALL)
    return re.findall("<dt>(.*?)</dt>", found[1]) if found else []


def tags(world):
    return re.findall(r'<span class="tag warn">(.*?)</span>', html(world, paths.HOME))


def badge(world, entry="ada", season="spring"):
    svg = html(world, paths.badge(season, entry))
    return re.search(r'aria-label="[^:]*: (.*?)"', svg)[1].split(" · ")[1:], GREEN in svg


def expiry(world, path=SEASON):
    found = re.search(r'data-expires="(\d+)"', html(world, path))
    return found and int(found[1])


def skilled(world, rounds=16):
    world.enter("ada")
    foresee(world, "ada", rounds, season="spring")
    world.release(rounds, season="spring"), world.reveal("ada", season="spring")
    return world


def test_an_honest_season_has_no_caution_and_a_green_badge(live, publish):
    publish(world := skilled(live(rounds=16)))
    assert badge(world) == (["eligible"], True)
    assert shown(world, SEASON) == shown(world, ADA) == tags(world) == []
    assert "1 passed every hard gate" in text_of(world, paths.HOME)
    assert [expiry(world, path) for path in (paths.HOME, SEASON, ADA)] == [None] * 3


def test_flattering_rules_are_shown_wherever_the_entry_is(live, publish):
    world = live(gates=NO_GATES)
    world.enter("bob"), league.withdraw(world.folder, key=world.key("bob"))
    publish(world.play("ada"))
    (caution,) = league.board(world.folder).cautions
    assert [text_of(world, path).count(caution.says) for path in (SEASON, ADA, BOB)] == [1, 1, 0]
    assert paths.record_link(caution.records[0]) in html(world, ADA)
    assert (tags(world), badge(world)) == (["custom rules"], (["eligible", "custom rules"], False))
    for path in (paths.HOME, SEASON, ADA):
        assert "the 2 gates that are left of the preset's 8" in text_of(world, path)
        assert not re.search("passed every", text_of(world, path), re.IGNORECASE)


def test_a_stricter_preset_is_labelled_but_is_no_caution(live, publish):
    publish(world := skilled(live(rounds=16, gates={"deflation": 0.96})))
    assert (badge(world), shown(world, SEASON)) == ((["eligible", "custom rules"], True), [])
    assert "1 passed every hard gate, as modified" in text_of(world, paths.HOME)


def test_the_season_page_gives_the_rules_that_decide_the_figures(tmp_path):
    rules = {"cash_rate": 0.04, "costs": {"fee_bps": 2}, "benchmark": "none", "gates": {"exposure": False}}
    world = World(tmp_path, season=season_file(periods_per_year=260, **rules))
    league.publish(world.folder)
    for words in (
        "a fee of 0.02% of the value traded. Cash rate Cash earns 4% a year.",
        "Close 16:00 UTC. Bars a year 260",
        "Benchmark None. Gates The standard preset, modified (the exposure gate is left out).",
        "What the 7 gates ask sample : Is there enough data to judge? min_bars 40",
    ):
        assert words in text_of(world, SEASON)


def test_a_stale_board_is_out_of_date_until_it_is_signed_again(live, publish):
    publish(world := skilled(live(rounds=16)))
    league.open_season(world.folder, autumn(30))
    correct(world, season="spring")
    publish(world, season="autumn")
    assert shown(world, SEASON) == shown(world, ADA) == tags(world) == ["out of date"]
    assert badge(world) == (["eligible", "out of date"], False)
    assert "<code>league board --live</code>" in html(world, SEASON)
    publish(world)
    assert shown(world, SEASON) == shown(world, ADA) == []


def test_entries_of_another_season_make_a_winner_doubtful(live, publish):
    world = live(rounds=16)
    world.enter("ada")
    foresee(world, "ada", 16, assets=["AAA"])
    league.open_season(world.folder, autumn(16, entries={"late": True}, rounds=8))
    world.release(16, season="spring"), world.reveal("ada")
    publish(world)
    assert badge(world) == (["eligible"], True)
    with league.batch(world.folder) as writer:
        for number in range(60):
            league.commit_strategy(writer, world.notes, key=world.key(f"rival-{number}"), season="autumn")
    publish(world)
    assert shown(world, SEASON) == shown(world, ADA) == ["other trials"]
    assert badge(world) == (["eligible", "other trials"], False)


def test_a_correction_in_an_earlier_season_breaks_a_chain_and_takes_its_discovery(live, publish):
    publish(world := skilled(live(rounds=16)))
    league.open_season(world.folder, autumn(18, rounds=1))
    world.enter("ada", season="autumn", continues="ada")
    league.open_season(world.folder, autumn(30) | {"name": "winter"})
    world.release(18, season="autumn")
    publish(world)
    page = paths.entry_page("autumn", "ada")
    assert (shown(world, page), "is a discovery" in text_of(world, page)) == ([], True)
    correct(world, season="spring")
    publish(world, season="winter")
    assert (shown(world, page), "is a discovery" in text_of(world, page)) == (["broken chain"], False)


def test_a_tick_that_records_nothing_marks_a_season_overdue(live, publish):
    world = live()
    world.enter("ada")
    publish(world)
    size, world.now = world.size, start(2).timestamp() + 7 * DAY
    league.tick(world.folder)
    assert world.size == size
    assert shown(world, SEASON) == shown(world, ADA) == tags(world) == ["out of date"]
    assert "out of date" in badge(world)[0]
    assert expiry(world) is None, "the notice would say it again"
    world.now += 7 * DAY
    publish(world)
    assert "no prices from round 1 on" in text_of(world, ADA)


@pytest.mark.parametrize("stage", ["no prices", "no board", "a reveal is owed", "no final board"])
@pytest.mark.parametrize("delay", ["0s", "2d"])
def test_a_page_expires_at_the_second_when_the_season_becomes_overdue(live, publish, stage, delay):
    world = live(reveal={"after": delay})
    league.open_season(world.folder, autumn(30))
    world.enter("ada", season="spring"), world.commit("ada", 1)
    if stage != "no prices":
        world.release(1 if stage == "no board" else 4, season="spring")
    if stage in ("a reveal is owed", "no final board"):
        world.now += 2 * DAY
        publish(world)
    if stage == "no final board":
        world.reveal("ada")
    publish(world, season="autumn")
    instant = expiry(world)
    assert instant == expiry(world, ADA) == expiry(world, paths.HOME)
    for world.now, codes in ((instant - 1, []), (instant, ["overdue"])):
        assert [each.code for each in league.verify(world.public).cautions] == codes
        publish(world, season="autumn")
        assert shown(world, SEASON) == ["out of date"] * len(codes)


def test_a_rehearsal_never_expires_and_says_once_what_it_is(world, publish):
    world.enter("ada")
    publish(world)
    assert expiry(world) is None
    for path in (paths.HOME, SEASON, ADA, paths.board_page("spring", league.board(world.folder).record)):
        assert text_of(world, path).count("This league is a rehearsal") == 1


def test_a_held_out_badge_says_so(tmp_path, publish):
    file = season_file(kind="held-out", entries={"close": before(1)})
    league.commit_data((world := World(tmp_path, season=file)).folder, world.prices)
    world.enter("ada")
    league.reveal_data(world.folder, at=after(5))
    publish(world)
    assert badge(world)[0][1:] == shown(world, ADA) == ["held-out", "rehearsal"]


def test_each_ruling_is_said_once_and_an_entry_sees_its_own_first(live, publish):
    world = live().play("bob", "cy", "di", "ed", "ada")
    for name in ("bob", "cy", "di", "ed", "ada"):
        last = league.rule(
            world.folder, disqualify=name, reason=f"Two keys. The second is {name}'s. Sorry."
        ).index
    publish(world)
    for path in (SEASON, ADA):
        text = text_of(world, path)
        assert text.count("A ruling may have changed the result.") == 1
        assert text.count("Two keys. The second is ada's. Sorry.") == 1
    assert paths.record_link(last) in html(world, ADA).partition("<details>")[0]


def test_cautions_are_not_sought_again_for_a_commitment_or_another_season(live, monkeypatch):
    world = live()
    league.open_season(world.folder, autumn())
    world.enter("ada", season="spring")
    league.publish(world.folder)
    sought, find = [], cautions.cautions_of
    monkeypatch.setattr(
        cautions, "cautions_of", lambda log, name, now: sought.append(name) or find(log, name, now)
    )
    world.commit("ada", 1), world.enter("bob", season="autumn")
    league.publish(world.folder)
    assert set(sought) == {"autumn"}


def test_a_standard_season_is_not_scored_a_second_time(live, monkeypatch):
    monkeypatch.setattr(Rescorer, "score", lambda *_: pytest.fail("scored again"))
    league.publish((world := skilled(live(rounds=16))).folder)
    assert badge(world) == (["eligible"], True)


def test_the_sums_of_a_second_scoring_are_kept(live, monkeypatch):
    monkeypatch.setattr(score_cache, "_WORTH_KEEPING", 0)
    world = live(cash_rate=0.04).play("ada")
    kept = {path.name for path in (world.folder / score_cache.CACHE).glob("*.memo")}
    assert kept == {"season-spring.memo", "season-spring~cash.memo"}


def test_the_home_page_says_what_plain_verification_does_not_prove(world):
    league.publish(world.folder)
    text = text_of(world, paths.HOME)
    assert "no trust" not in text
    assert "does not prove that the record is true" in text
    assert (
        f"--id {world.id} \\ --strict --prices PRICES --close CLOSE --cash-rate RATE --policy POLICY" in text
    )
