"""Which pages of a large league are short, and what stays on them. `tests/app` follows them into the app."""

import shlex
from html import unescape

import pytest

import league
from league.protocol.decisions import RunDecisions, pack
from league.protocol.events import RunRecorded
from league.site import app, paths, short
from league.store.access import writing_to
from league.verifier import site_check
from league.verifier.page_marks import read_marks
from ledger.hashing import blob_digest
from tests.benchmarks.crowd import Crowd
from tests.league.site.doubtful import afresh, correct, site_of, text_of
from tests.league.site.large import as_if_large, in_blocks_of_three, irregular
from tests.league.site.test_site import broken_links
from tests.world import World, season_file


@pytest.fixture(autouse=True)
def _large(monkeypatch):
    monkeypatch.setattr(app, "shipped_app", lambda: b"The app.")
    as_if_large(monkeypatch)
    in_blocks_of_three(monkeypatch)


def short_pages(site):
    return {path.as_posix() for path, data in site.items() if b'id="in-app"' in data}


def command_on(public, path):
    code = (public / path).read_text("utf-8").split("<code>league ")[1].split("</code>")[0]
    return shlex.split(
        unescape(code).replace('<span data-site="shell">ADDRESS</span>', shlex.quote(str(public)))
    )


def test_the_boards_that_verify_reads_unasked_are_full(monkeypatch):
    monkeypatch.undo()
    assert short.FULL_BOARDS * (short.FULL_ENTRIES + 1) > site_check._EARLIER_ROWS


def test_a_growing_league_shortens_one_board_at_a_time(tmp_path, monkeypatch, cli):
    crowd, boards, was = Crowd(tmp_path / "league", 20, 6), [], {}
    crowd.public = public = crowd.folder / "public"
    for number in range(1, 6):
        crowd.play([number], boards=False)
        boards.append(league.publish(crowd.folder).index)
        site = site_of(public)
        rewritten = {
            path.as_posix() for path in was if was[path] != site[path] and path.parent.name == "boards"
        }
        assert rewritten - {paths.boards_page("crowd")} == {
            paths.board_page("crowd", n) for n in boards[-2:-1]
        }
        was = site
    assert site == afresh(crowd, tmp_path / "fresh")
    assert not [link for _, link in broken_links(public) if "log/200.html#r" not in link]
    assert short_pages(site) == {
        "log/200.html",
        *(paths.board_page("crowd", each) for each in boards[:-1]),
        *(paths.rounds_page("crowd", keys.name, 1) for keys in (*crowd.keys, crowd.spare)),
    }
    assert len((public / "log/200.html").read_bytes()) < 1_400
    monkeypatch.setattr(site_check, "_EARLIER_ROWS", 21)
    assert league.verify(public).checks["site"] == "pass"

    monkeypatch.chdir(tmp_path)
    printed = cli(*command_on(public, paths.board_page("crowd", boards[0])), "--json").json
    assert printed["digest"] in text_of(crowd, paths.board_page("crowd", boards[0]))
    assert cli(*command_on(public, "log/200.html")).out.count("\n") >= boards[-1] - 199
    assert cli(*command_on(public, paths.rounds_page("crowd", "spare", 1))).status == 0

    monkeypatch.setattr(app, "shipped_app", lambda: None)
    assert not short_pages(afresh(crowd, tmp_path / "no-app"))


def test_rounds_that_the_app_could_misread_keep_their_page(tmp_path):
    world = irregular(tmp_path)
    found = {path.split("rounds/")[1] for path in short_pages(site_of(world.public)) if "rounds/" in path}
    assert found == {"ada/1.html", "ada/4.html", "hider/1.html", "hider/4.html", "late/4.html"}
    assert "Revealed too late to count" in text_of(world, paths.rounds_page("spring", "late", 1))
    assert "Under the earlier names" in text_of(world, paths.rounds_page("spring", "ada", 7))


def test_the_rounds_of_code_keep_their_page(world, tmp_path):
    (code := tmp_path / "strategy.py").write_text('def decide(view):\n    return {"BBB": 0.375}\n')
    league.commit_strategy(world.folder, code, key=world.key("ada"), code=True)
    world.enter("bo", "cy"), world.release(4)
    league.reveal_strategy(world.folder, code, key=world.key("ada"))
    run = RunDecisions(weights=(pack([0, 375 * 10**9, 0]),) * 4).encode()
    about = {"season": "spring", "entry": "ada", "seed": 0, "trace": None, "fault": None, "reason": ""}
    with writing_to(world.folder, None) as (writer, now):
        writer.record(RunRecorded(decisions=blob_digest(run), **about), now, [run])
    league.publish(world.folder)
    assert "37.5" in text_of(world, paths.rounds_page("spring", "ada", 1))
    assert paths.rounds_page("spring", "bo", 1) in short_pages(site_of(world.public))


def test_a_short_board_keeps_its_warnings_and_claims_no_row(world):
    old = league.board(world.play("ada", "bob", "cy").folder).record
    correct(world)
    new = league.publish(world.folder).index
    text = text_of(world, page := paths.board_page("spring", old))
    assert page in short_pages(site_of(world.public))
    assert f"the board of record {new} restated it" in text
    assert "scored on prices that were later corrected" in text
    assert "Final Rehearsal" in text
    assert not [cell for cell in read_marks((world.public / page).read_bytes()).cells if cell.entry]
    assert "skill" not in text


def test_a_private_season_keeps_its_rounds_and_says_that_a_short_board_is_claimed(tmp_path):
    world = World(tmp_path, season=season_file(rules=2, private=True))
    world.enter("ada", "bob", "cy"), world.commit("ada", 1), world.release(1)
    old = league.publish(world.folder).index
    world.release(4), league.publish(world.folder)
    assert short_pages(site_of(world.public)) == {page := paths.board_page("spring", old)}
    assert "Claimed Provisional" in text_of(world, page)
    assert "only what its operator claims" in text_of(world, page)
    assert "Encrypted" in text_of(world, paths.rounds_page("spring", "ada", 1))


def test_verify_takes_a_short_page_only_for_an_old_board_and_only_without_rows(world, monkeypatch):
    old = league.board(world.play("ada", "bob", "cy").folder).record
    correct(world), league.publish(world.folder)
    assert "it leaves out" in world.verify().failure.reason
    monkeypatch.setattr(site_check, "_EARLIER_ROWS", 3)
    report = world.verify(whole_site=True)
    assert report.checks["site"] == "pass"
    assert "no rows to check on 1 short page" in report.says["site"]
    honest = (page := world.public / paths.board_page("spring", old)).read_text("utf-8")
    for true, false, reason in [
        ("</header>\n<p", "</header><TABLE><tr><td>ada<td>+99%</table><p", "it leaves out"),
        ("<h1>", '<h1><b data-entry="ada" data-cell="entry">ada</b>', "it leaves out"),
        ('"through_round">4', '"through_round">9', "as the through_round"),
        ('"digest">', '"digest">f', "as the digest"),
        ('data-cell="rehearsal"', "", "is a rehearsal"),
    ]:
        page.write_text(honest.replace(true, false), "utf-8")
        assert reason in world.verify(whole_site=True).failure.reason


def test_a_site_that_is_boards_ahead_of_its_checkpoint_is_unchecked_and_does_not_fail(tmp_path):
    crowd = Crowd(tmp_path / "league", 3, 4)
    crowd.play([1])
    stale = (checkpoint := crowd.folder / "public/checkpoint").read_bytes()
    crowd.play([2, 3])
    league.publish(crowd.folder)
    checkpoint.write_bytes(stale)
    assert league.verify(checkpoint.parent).checks["site"] == "unchecked"
