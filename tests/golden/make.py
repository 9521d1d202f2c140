"""Makes the golden league of a format, and its vectors. It is run once, when that format is frozen.

    python -m tests.golden.make

What it wrote must then verify for ever, so it refuses to write over it.
"""

import json
import shutil
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import league
from league.protocol import events
from league.store.access import read_league
from ledger.hashing import blob_digest
from ledger.records import VERSION
from tests.forger import submit
from tests.golden.vectors import make_vectors
from tests.outside import ROOT
from tests.services.authority import timestamp_authority
from tests.services.drand import chain_json, drand_relay
from tests.services.settings import anchor_at, log_key, trust, use_services
from tests.services.witness import witness_double
from tests.world import ASSETS, World, after, before, deadline, season_file, start, write_prices

GOLDEN = ROOT / "fixtures/golden" / str(VERSION)
PASSPHRASE = "test-only"
ROUNDS = 10
_NOT_KEPT = shutil.ignore_patterns(
    ".gitignore", ".lock", "settings.toml", "anchored.json", "cache", "notes.md"
)


def later_season(name, first, rounds=2, **more):
    schedule = {"start": start(first).date(), "every": "7d", "rounds": rounds, "deadline": "2h"}
    return season_file(name=name, schedule=schedule, **more)


def enter_spring(world, receipts):
    league.keygen(world.root / "cy.key", name="cy", passphrase=True)
    league.invite(world.folder, league.key_show(key=world.key("bo")).details["card"])
    world.enter("ada", "bo", "cy", "di", "eve", receipt=receipts)
    lineage = b'{"candidates": 40}'
    submit(
        world,
        events.TrialsRecorded(number=0, trials=40, lineage=blob_digest(lineage)),
        "ada",
        blobs=[lineage],
    )


def decide(world, number):
    """ada knows each week's moves, so that one row passes every gate. bo withholds, and cy overreaches."""
    friday, following = start(number).date(), start(number + 1).date()
    foresight = {
        asset: 0.33 if world.prices[asset][following] > world.prices[asset][friday] else -0.33
        for asset in ASSETS
    }
    world.commit("ada", number, foresight)
    if number < 4:
        world.commit("bo", number, {"BBB": {"weight": 0.5, "forecast": [0.1, 0.2, 0.4, 0.2, 0.1]}})
        world.commit("cy", number, {"CCC": number * 0.5}, force=True)
        world.commit("di", number, {"AAA": -0.25})


def play_spring(world, anchor, receipts):
    folder = world.folder
    for number in range(1, ROUNDS + 1):
        decide(world, number)
        if number == 1:
            world.commit("di", 1, {"AAA": -0.5}, receipt=receipts)
            league.rule(folder, amend_rounds=season_file(ROUNDS), reason="Ten rounds, not four.")
        if number == 3:
            league.key_rotate(folder, key=world.key("di"), compromised_after=world.size - 2)
            league.rule(folder, add_asset="DDD", reason="Newly listed.")
        if number == 4:
            league.withdraw(folder, key=world.key("di"), receipt=receipts)
            league.rule(folder, rename_asset=("DDD", "EEE"), reason="It changed its name.")
        if number == 6:
            league.rule(folder, retire_asset="EEE", reason="Delisted.")
        anchor(deadline(number))
        if number in (2, 4):
            world.release(number - 1)
            for name in ("ada", "cy", "di"):
                world.reveal(name)
            league.publish(folder)
    world.release(ROUNDS)
    for name in ("ada", "cy", "di"):
        world.reveal(name, receipt=receipts)
    league.reveal_strategy(folder, world.notes, key=world.key("ada"))
    league.publish(folder, at=after(ROUNDS) + timedelta(days=8))
    world.prices["CCC"][start(5).date() + timedelta(days=3)] += 1
    league.correct(folder, world.prices, round=5, reason="A close was wrong.")
    league.rule(folder, disqualify="eve", reason="It shares an owner with another entry.")
    league.publish(folder)
    anchor(after(ROUNDS) + timedelta(days=8))


def play_held_out(world):
    code, folder = ROOT / "fixtures/strategies/momentum.py", world.folder
    season = season_file(
        name="held", kind="held-out", entries={"close": deadline(13)}, code={"every": 10, "seeds": 2}
    )
    league.open_season(folder, {key: value for key, value in season.items() if key != "schedule"})
    league.commit_data(folder, {asset: dict(list(world.prices[asset].items())[:120]) for asset in ASSETS})
    league.commit_strategy(folder, code, key=world.key("bo"))
    league.reveal_strategy(folder, code, key=world.key("bo"), at=deadline(13))
    league.reveal_data(folder)
    league.run(folder)
    league.publish(folder)


def play_the_rest(world, drand):
    """Ends with summer under way, and a decision in it that only the stored keys can reveal."""
    folder, timelock = world.folder, {"seal": "drand", "chain": chain_json(drand.chain)}
    league.open_season(folder, later_season("contest", 14, 1, preset="m6", reveal=timelock))
    league.open_season(folder, later_season("dropped", 14))
    league.open_season(folder, later_season("summer", 16, reveal={"seal": "operator"}))
    world.enter("eve", season="contest")
    world.commit("eve", 1, season="contest", at=before(14))
    league.rule(folder, cancel=True, season="dropped", reason="Opened by mistake.")
    league.reveal_data(folder, world.prices, season="contest", at=after(14))
    league.reveal_timelocked(folder, relay=drand.url)
    world.enter("ada", continues="spring/ada")
    world.enter("cy")
    for name in ("ada", "cy"):
        world.commit(name, 1, at=before(16))
    league.key_rotate(folder)
    league.publish(folder)


def drop_old_partial_tiles(public):
    for folder in public.glob("tile/**/*.p"):
        for file in sorted(folder.iterdir(), key=lambda each: int(each.name))[:-1]:
            file.unlink()


def main():
    if GOLDEN.exists():
        sys.exit(f"{GOLDEN} is frozen. A new format gets a new folder beside it.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        witness_double() as witness,
        timestamp_authority() as authority,
        drand_relay(time=2**40) as drand,
        league.passphrase(PASSPHRASE),
    ):
        world = World(Path(scratch), season=season_file(costs={"fee_bps": 2}))
        world.prices["DDD"] = {day: round(10_000 / price, 4) for day, price in world.prices["AAA"].items()}
        first_key, receipts = log_key(world.folder), f"{scratch}/receipts/"
        use_services(world.folder, [witness], [authority])
        enter_spring(world, receipts)
        shutil.copy(world.public / "checkpoint", world.root / "early.checkpoint")
        play_spring(world, lambda when: anchor_at(world.folder, when, witness, authority), receipts)
        play_held_out(world)
        play_the_rest(world, drand)

        write_prices(world.root / "prices.csv", world.prices)
        shutil.copy(authority.root_file, world.root / "authority.pem")
        policy = trust(world.root / "test.policy", [witness])
        policy.write_text("#@ timestamp-roots file authority.pem\n" + policy.read_text())
        drop_old_partial_tiles(world.public)
        with read_league(world.public) as log:
            assert {record.statement.kind for record in log.records()} == set(events.EVENTS)
        shutil.copytree(world.root, GOLDEN, ignore=_NOT_KEPT)
        identity = {"origin": first_key.name, "league_id": world.id, "size": world.size}
        identity["verifier_keys"] = [str(first_key), str(log_key(world.folder))]
        (ROOT / f"keys/golden-{VERSION}.json").write_text(json.dumps(identity, indent=2) + "\n")
        (GOLDEN / "vectors.json").write_text(json.dumps(make_vectors(world), indent=1) + "\n")


if __name__ == "__main__":
    main()
