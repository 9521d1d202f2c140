import json
import os
import subprocess
from datetime import date, timedelta

import pytest

import league
from league.entrant import decisions
from league.protocol.sealed import Secret, open_sealed
from league.protocol.state import Slot
from league.store.access import read_league
from ledger.timelock.chain import QUICKNET
from ledger.timelock.tlock import lock, locked_to
from tests.outside import ROOT, program
from tests.services.drand import Drand, beacon_json, chain_json, drand_relay
from tests.services.loopback import tool
from tests.world import World, after, deadline, season_file, start


def timelocked(root, chain, **more):
    return World(root, season=season_file(reveal={"seal": "drand", "chain": chain_json(chain), **more}))


@pytest.fixture
def drand():
    with drand_relay(time=2**40, period=7) as relay:
        yield relay


@pytest.fixture
def world(tmp_path, drand):
    world = timelocked(tmp_path, drand.chain)
    (world.folder / "private/settings.toml").write_text(f'[drand]\nrelay = "{drand.url}"\n')
    world.enter("ada", "bob")
    world.commit("ada", 1)
    return world


def sealed(world, entry="ada", number=1, season="spring"):
    with read_league(world.folder) as log:
        return log.state.need(Slot, season, entry, number).sealed[-1]


def opens_at(world, chain, **which):
    return chain.time_of(locked_to(sealed(world, **which).escrow).round)


def test_the_lock_is_to_the_first_round_after_the_reveal_falls_due(tmp_path):
    world = World(tmp_path, season=season_file(reveal={"seal": "drand", "after": "1d"}))
    world.enter("ada")
    world.commit("ada", 1)
    assert locked_to(sealed(world).escrow).chain_hash == QUICKNET.hash
    assert 0 <= opens_at(world, QUICKNET) - (start(2) + timedelta(days=1)).timestamp() < 3
    assert world.verify().checks["timelock"] == "pass"


def test_a_verifier_is_told_of_a_chain_that_only_borrows_quicknets_name(tmp_path, drand):
    world = timelocked(tmp_path, QUICKNET._replace(public_key=drand.chain.public_key))
    assert "not quicknet" in world.verify().says["timelock"]


def test_tick_opens_a_whole_season_with_no_entrants_key(world):
    for number in range(1, 5):
        world.commit("bob", number)
    world.release(4)
    for name in ("ada", "bob"):
        world.key(name).unlink()
    league.tick(world.folder)
    board = league.board(world.public)
    assert board.final
    assert all(row.position for row in board.rows)
    assert world.verify().ok


def test_anyone_opens_what_is_due_and_nothing_sooner(world, drand, cli):
    world.commit("ada", 2)
    asked = ("reveal", "timelocked", world.folder, "--relay", drand.url, "--json", "--at")
    assert not cli(*asked, deadline(2)).json["changed"]
    drand.status = 503
    assert cli(*asked, after(1)).status == 3
    drand.status = None
    assert cli(*asked, after(1)).json["opened"] == 1
    assert sealed(world, number=2)


def test_a_stranger_opens_from_the_published_copy_for_the_operator_to_accept(world, drand):
    world.release(1)
    league.reveal_timelocked(world.public, relay=drand.url, out=world.root / "opened")
    league.accept(world.folder, [world.root / "opened"])
    assert world.board().row("ada").position


def test_an_outage_or_no_relay_leaves_the_reveal_owed_and_the_league_going(world, drand):
    world.release(1)
    drand.status = 503
    assert "503" in str(league.tick(world.folder).to_json())
    (world.folder / "private/settings.toml").unlink()
    assert "[drand]" in str(league.tick(world.folder).to_json())
    assert league.board(world.public).row("ada").position is None


@pytest.mark.parametrize("fault", ["another key", "a short key", "a changed byte"])
def test_a_lock_that_does_not_open_shows_on_its_row_alone(world, drand, monkeypatch, fault):
    good = lock(
        drand.chain, locked_to(sealed(world).escrow).round, bytes(5 if fault == "a short key" else 32)
    )
    bad = good[:-1] + bytes([good[-1] ^ 1]) if fault == "a changed byte" else good
    monkeypatch.setattr(decisions, "escrow", lambda *_: bad)
    world.commit("bob", 1)
    world.release(1)
    assert (
        "bob's seal for round 1 does not open"
        in league.reveal_timelocked(world.folder, relay=drand.url).warnings[0]
    )
    board = world.board()
    assert (board.row("ada").position, board.row("bob").position) == (1, None)
    assert "reveal" in board.row("bob").reason
    world.reveal("bob")
    assert world.board().row("bob").position


def test_the_rules_refuse_a_lock_to_another_round_or_chain(world, drand, monkeypatch):
    due, key = locked_to(sealed(world).escrow).round, bytes(32)
    wrong = [lock(drand.chain, due + step, key) for step in (-1, 1)]
    for escrow in (*wrong, lock(Drand(name="other").chain, due, key), key):
        monkeypatch.setattr(decisions, "escrow", lambda *_, escrow=escrow: escrow)
        with pytest.raises(league.Refused, match=f"timelocked to round {due}"):
            world.commit("bob", 1)


def test_a_held_out_lock_opens_once_no_decision_can_change_and_is_used_once_the_data_is_out(tmp_path, drand):
    reveal, close = {"seal": "drand", "chain": chain_json(drand.chain)}, {"close": date(2024, 3, 1)}
    world = World(tmp_path, season=season_file(kind="held-out", entries=close, reveal=reveal))
    league.commit_data(world.folder, world.prices)
    world.enter("ada")
    world.commit("ada", 1)
    assert 0 <= opens_at(world, drand.chain) - start(9).timestamp() < 7
    assert not league.reveal_timelocked(world.folder, relay=drand.url, at=after(9)).changed
    world.release(9)
    assert league.reveal_timelocked(world.folder, relay=drand.url).changed


def test_tlock_js_opens_a_seasons_decision(world, drand):
    held = sealed(world)
    job = {
        "chain": chain_json(drand.chain) | {"schemeID": "bls-unchained-g1-rfc9380"},
        "beacon": beacon_json(drand.mint(locked_to(held.escrow).round)),
        "open": [held.escrow.hex()],
        "lock": [],
    }
    printed = subprocess.check_output(
        [program("node"), ROOT / "tests/ledger/timelock/peer.js"],
        input=json.dumps(job).encode(),
        env={**os.environ, "NODE_PATH": str(tool("tlock-js/node_modules"))},
    )
    secret = Secret(bytes.fromhex(json.loads(printed)["opened"][0]))
    with read_league(world.folder) as log:
        assert open_sealed(log.state.league.id, log.state.entry("spring", "ada"), 1, held, [secret])


@pytest.mark.parametrize(
    ("reveal", "reason"),
    [
        ({"chain": "quicknet"}, 'seal = "drand"'),
        ({"seal": "drand", "chain": "fastnet"}, "quicknet"),
        ({"seal": "drand", "chain": chain_json(QUICKNET) | {"hash": "12"}}, "64 hex digits"),
        ({"seal": "drand", "chain": chain_json(QUICKNET) | {"period": 0}}, "reveal.chain"),
    ],
)
def test_a_bad_chain_is_refused_in_the_season_file(tmp_path, reveal, reason):
    with pytest.raises(league.BadInput, match=reason):
        World(tmp_path, season=season_file(reveal=reveal))
