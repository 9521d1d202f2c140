"""What the stories of the golden leagues share."""

from league.protocol import events
from ledger.hashing import blob_digest
from tests.forger import submit
from tests.world import ASSETS, season_file, start

PASSPHRASE = "test-only"
ROUNDS = 10


def later_season(name, first, rounds=2, **more):
    schedule = {"start": start(first).date(), "every": "7d", "rounds": rounds, "deadline": "2h"}
    return season_file(name=name, schedule=schedule, **more)


def foresight(world, number):
    """Weights that know each week's moves, so that one row passes every gate."""
    friday, following = start(number).date(), start(number + 1).date()
    return {
        asset: 0.33 if world.prices[asset][following] > world.prices[asset][friday] else -0.33
        for asset in ASSETS
    }


def record_trials(world, name):
    lineage = b'{"candidates": 40}'
    submit(
        world, events.TrialsRecorded(number=0, trials=40, lineage=blob_digest(lineage)), name, blobs=[lineage]
    )
