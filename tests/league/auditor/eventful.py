"""A league in which most things that can happen do."""

from datetime import date, timedelta
from types import SimpleNamespace

import league
from league.protocol.decisions import RunDecisions, format_decision, pack
from league.protocol.events import RunRecorded, TrialsRecorded
from league.store.access import writing_to
from ledger.hashing import blob_digest
from scoring.v1.inputs import Decision
from tests.forger import committed, revealed, submit
from tests.world import World, after, before, season_file

FEE = 0.0005
REASON = "=HYPERLINK(1) \u202e[bold]a typo"
TYPO = date(2024, 1, 16)
ADA = {1: {"AAA": 0.5, "BBB": -0.25}, 2: {"BBB": 0.3, "CCC": 0.7}, 4: {"AAA": -1.0}}
ROBOT = [[(0.5, 0, 0), None, (0, 0.5, 0), (0, 0, 0.5)], [(0, 0, -0.5), (0.25, 0, 0), None, (0, 0, 1)]]
"""By seed and round."""
TOO_MUCH = format_decision(Decision(pack([3 * 10**12, 0, 0])))


def record_run(world, seed, rounds):
    weights = tuple(each and pack([round(weight * 10**12) for weight in each]) for each in rounds)
    blob = RunDecisions(weights=weights).encode()
    about = {"season": "spring", "entry": "robot", "trace": None, "fault": None, "reason": ""}
    with writing_to(world.folder, None) as (writer, now):
        return writer.record(RunRecorded(seed=seed, decisions=blob_digest(blob), **about), now, [blob])


def eventful(root):
    """Gives the world, and the indexes of the records that tests look for."""
    world, at = World(root, season=season_file(name="winter")), SimpleNamespace()
    at.elsewhere = world.enter("ada", entry="ada-old").index
    search = TrialsRecorded(number=0, trials=30, lineage=blob_digest(b"tried"))
    at.search = submit(world, search, "ada", blobs=[b"tried"])
    league.open_season(world.folder, season_file(costs={"fee_bps": 5}, code={"seeds": 2}))
    at.entered = world.enter("ada", season="spring", trials=7).index
    world.enter("bob", "cat", season="spring")
    code = root / "robot.py"
    code.write_text("pass\n")
    robot = {"key": world.key("dan"), "entry": "robot", "season": "spring"}
    league.commit_strategy(world.folder, code, code=True, **robot)
    league.reveal_strategy(world.folder, code, **robot)

    at.replaced = world.commit("ada", 1, {"CCC": 1}, season="spring").index
    at.counted = world.commit("ada", 1, ADA[1], season="spring").index
    at.honest = world.commit("bob", 1).index
    at.stolen = [world.commit("bob", number, {"CCC": -1}, at=before(1)).index for number in (1, 2)]
    at.rotated = league.key_rotate(world.folder, key=world.key("bob"), compromised_after=at.honest).index
    submit(world, committed(world, "cat", 1, b"junk"), "cat")
    submit(world, committed(world, "cat", 2, TOO_MUCH), "cat")
    for number in (2, 4):
        world.commit("ada", number, ADA[number], season="spring")
    world.commit("bob", 4)

    mistyped = {asset: dict(series) for asset, series in world.prices.items()}
    mistyped["BBB"][TYPO] *= 1.1
    early = {
        asset: {day: each for day, each in series.items() if day <= date(2024, 1, 19)}
        for asset, series in mistyped.items()
    }
    at.released = league.reveal_data(world.folder, early, season="spring", at=before(4)).index
    at.early_run = [record_run(world, seed, rounds[:2]) for seed, rounds in enumerate(ROBOT)]
    world.reveal("bob", round=1)
    at.later = world.release(4, season="spring").index
    at.late_run = [record_run(world, seed, rounds[2:]) for seed, rounds in enumerate(ROBOT)]
    world.reveal("ada", season="spring")
    submit(world, revealed("cat", 1, b"junk"))
    submit(world, revealed("cat", 2, TOO_MUCH))
    at.first_board = league.publish(world.folder, season="spring").index
    at.corrected = league.correct(world.folder, world.prices, round=2, reason=REASON, season="spring").index
    at.ruling = league.rule(world.folder, disqualify="cat", reason="-junk", season="spring").index
    at.board = league.publish(world.folder, season="spring", at=after(4) + timedelta(days=30)).index
    return world, at
