"""Corrections, boards that score nothing yet, cancelled seasons, retired assets and revealed strategies."""

import re
from datetime import date
from pathlib import Path

import league
from league.protocol.bundle import Bundle
from league.site import corrections, paths, strategies
from league.views.figures import show
from tests.league.private.kit import Private
from tests.league.site.doubtful import afresh, correct, site_of, text_of
from tests.league.site.test_site import broken_links
from tests.world import World, before, season_file

SEASON, ADA = paths.season_page("spring"), paths.entry_page("spring", "ada")
BADGE = paths.badge("spring", "ada")
WARNING = "scored on prices that were later corrected"


def drawn(world, page):
    """Without the cells that are only there for `verify`."""
    html = (world.public / page).read_text("utf-8")
    html = re.sub(r'<span class="for-programs".*?</span>|<text font-size="0".*?</text>', "", html)
    return " ".join(re.sub("<[^>]*>", "", html).split())


def score(world, number):
    world.release(number), world.reveal("ada"), world.reveal("bob")
    league.publish(world.folder)
    return league.board(world.folder)


def opposed(world):
    world.enter("ada", "bob")
    for number in (1, 2, 3, 4):
        world.commit("ada", number, {"AAA": 0.5}, at=before(1))
        world.commit("bob", number, {"AAA": -0.5}, at=before(1))


def test_a_correction_shows_its_prices_its_moves_and_the_boards_that_it_outdates(world, tmp_path):
    opposed(world)
    boards = [score(world, number) for number in (1, 2, 3)]
    day, leader = date(2024, 1, 19), boards[-1].rows[0].entry
    old, new = world.prices["AAA"][day], 50 if leader == "ada" else 200
    prices = world.prices | {"AAA": world.prices["AAA"] | {day: new}}
    record = league.correct(world.folder, prices, round=2, reason="A bad tick.").index
    page = paths.correction_page("spring", record)
    assert WARNING.encode() in afresh(world, tmp_path / "unsigned")[Path(SEASON)]
    league.publish(world.folder)
    boards += [league.board(world.folder), score(world, 4)]
    text = text_of(world, page)
    assert "1 value differs" in text
    assert f"AAA Fri 19 Jan 2024, 16:00 UTC {old} {new} {show(new / old - 1, '+.2%')}" in text
    was, now = (show(each.row(leader).figures["total_return"], "+.2%") for each in boards[2:4])
    assert f"{leader} 1 → to 2 {was} → to {now}" in text
    texts = [text_of(world, paths.board_page("spring", each.record)) for each in boards]
    assert [WARNING in each for each in texts] == [False, True, True, False, False]
    assert ["Restated" in each for each in texts] == [False, False, False, True, False]
    assert ["It restates" in each for each in texts] == [False, False, False, True, False]
    assert boards[4].restates == boards[3].restates == boards[2].digest
    assert not [each for each in (paths.HOME, SEASON, ADA) if "estate" in text_of(world, each)]
    assert text_of(world, paths.boards_page("spring")).count(f"record {record} corrected") == 2
    assert site_of(world.public) == afresh(world, tmp_path / "fresh")
    assert not list(broken_links(world.public))


def test_a_second_correction_is_compared_with_the_first_and_moves_are_not_overclaimed(world):
    opposed(world)
    score(world, 1)
    correct(world)
    record = league.correct(world.folder, world.prices, round=1, reason="It was right.").index
    score(world, 2)
    text = text_of(world, paths.correction_page("spring", record))
    assert f"Wed 10 Jan 2024, 16:00 UTC 90 {world.prices['AAA'][date(2024, 1, 10)]}" in text
    assert "also scores round 2, so not all of this is due to the correction" in text


def test_a_rescaled_download_lists_the_largest_changes_first(world, monkeypatch):
    monkeypatch.setattr(corrections, "MOST_PRICES", 3)
    world.release(2)
    halved = {day: price / 2 for day, price in world.prices["BBB"].items()} | {date(2024, 1, 17): 1}
    record = league.correct(world.folder, world.prices | {"BBB": halved}, round=2, reason="Split.").index
    league.publish(world.folder)
    text = text_of(world, paths.correction_page("spring", record))
    assert "6 values differ, and these 3 differ most" in text
    assert "Change BBB Wed 17 Jan 2024" in text
    assert "No signed board had scored these rounds yet" in text


def test_a_private_correction_shows_no_price_until_its_key_is_published(tmp_path):
    world = Private(tmp_path).decide()
    world.score(1)
    old, page = world.prices["AAA"][date(2024, 1, 10)], paths.correction_page("spring", correct(world).index)
    league.publish(world.folder)
    assert "stay encrypted until a ruling publishes the key" in text_of(world, page)
    assert "Rows that moved, as claimed" in text_of(world, page)
    assert not re.search(f"AAA|10 Jan|differ|{old}", text_of(world, page))
    league.rule(world.folder, publish_key=1, reason="Open.")
    league.publish(world.folder)
    assert f"AAA Wed 10 Jan 2024, 16:00 UTC {old} 90" in text_of(world, page)
    assert "claimed" not in text_of(world, page)


def test_nobody_has_a_position_before_round_1(world):
    world.enter("ada", "bob")
    league.rule(world.folder, disqualify="bob", reason="Two keys.")
    board = paths.board_page("spring", league.publish(world.folder).index)
    assert drawn(world, BADGE) == "ada · spring Not scored yet · ruling · rehearsal"
    assert "Not scored yet · disqualified" in drawn(world, paths.badge("spring", "bob"))
    for page in (paths.HOME, SEASON, ADA, board):
        assert "Not scored yet" in drawn(world, page)
        assert not re.search("Position|[Pp]rovisional|round 0", drawn(world, page))
    checked = world.verify(whole_site=True).details["site"]
    assert (checked["pages"], checked["behind"]) == (9, 0)


def test_a_late_entry_is_not_scored_until_its_first_round_is(tmp_path):
    world = World(tmp_path, season=season_file(entries={"late": True}))
    world.enter("bob"), world.release(1), world.enter("ada")
    league.publish(world.folder)
    assert "Not scored yet" in drawn(world, BADGE)
    assert "No signed board has reached round 3" in drawn(world, ADA)
    assert world.verify().checks["site"] == "pass"
    world.release(3)
    league.publish(world.folder)
    assert "#1 of 2" in drawn(world, BADGE)


def test_a_cancelled_season_says_so(world):
    opposed(world)
    world.release(3), world.reveal("ada")
    earlier = league.publish(world.folder).index
    league.rule(world.folder, cancel=True, reason="No prices.")
    latest = league.publish(world.folder).index
    for page in (SEASON, ADA, paths.board_page("spring", latest)):
        assert "cancelled on 26 Jan 2024, after round 3 of the 4 planned" in drawn(world, page)
    for page in (paths.HOME, SEASON, ADA):
        assert "Cancelled" in drawn(world, page)
        assert not re.search("Provisional(?!The)|3 of 3|Next deadline", drawn(world, page))
    assert "#1 of 2 · cancelled" in drawn(world, BADGE)
    assert "4 Cancelled" in text_of(world, paths.schedule_page("spring"))
    assert "Cancelled" not in text_of(world, paths.board_page("spring", earlier))
    assert world.verify().checks["site"] == "pass"


def test_retired_and_added_assets_are_marked(world):
    opposed(world)
    score(world, 1)
    league.rule(world.folder, retire_asset="AAA", reason="Delisted.")
    league.rule(world.folder, add_asset="DDD", reason="Listed.")
    league.publish(world.folder)
    assert "4 assets, 1 retired" in text_of(world, SEASON)
    assert "AAA retired from round 3 BBB CCC DDD added from round 3" in text_of(world, SEASON)
    assert "AAA (retired) Gross" in text_of(world, ADA)


def test_a_revealed_strategy_is_text_until_a_ruling_disqualifies_it(world):
    page = paths.strategy_page("spring", "ada")
    world.notes.write_text("Buy <script>alert(1)</script> in José's\u202e way.", "utf-8")
    world.enter("ada")
    assert not (world.public / page).exists()
    league.reveal_strategy(world.folder, world.notes, key=world.key("ada"))
    league.publish(world.folder)
    assert "Buy <script>alert(1)</script> in José's<U+202E> way." in text_of(world, page)
    assert b"<script>alert" not in (world.public / page).read_bytes()
    assert "Read the strategy" in text_of(world, ADA)
    assert not list(broken_links(world.public))
    league.rule(world.folder, disqualify="ada", reason="Abuse.")
    league.publish(world.folder)
    assert "Buy" not in text_of(world, page)


def test_a_strategys_page_is_bounded():
    files = {"a.bin": b"\xff\x00", "z.md": b"x" + "é".encode() * 2**16}
    files |= {f"b{number:02}.py": b"#" * 2**15 for number in range(60)}
    shown = strategies.readable_files(Bundle(files=files))
    assert len(shown) == 50
    assert (shown[0].path, shown[0].text) == ("z.md", "x" + "é" * (2**15 - 1))
    assert (shown[1].path, shown[1].text) == ("a.bin", None)
    assert [each.shown for each in shown[2:10]] == [2**15] * 6 + [0, 0]
