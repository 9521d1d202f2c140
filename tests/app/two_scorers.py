"""Scores random seasons in Python and in the app, and names each seed on which they differ.

python -m tests.app.two_scorers COUNT [FIRST_SEED]
"""

import json
import sys
from collections import Counter
from dataclasses import asdict
from itertools import count
from tempfile import TemporaryDirectory

import numpy as np

from scoring.scorers import SCORERS, Memo
from scoring.v1.evalue import log_e_value
from scoring.v1.inputs import NoDecision
from scoring.v1.moments import moments_of
from tests.app.nodes import node_peer
from tests.app.random_seasons import random_boards

BATCH = 250


def scoring_peer(folder):
    """Runs calls of `scoring_peer.js` in Node. A refusal comes back as its message."""
    return node_peer("scoring_peer.js", folder, _untagged)


def _untagged(value):
    if value.keys() == {"int"}:
        return int(value["int"])
    return float(value["float"]) if value.keys() == {"float"} else value


def plain(rows):
    return json.loads(json.dumps(rows))


def sent_judging(judging):
    return (
        judging.preset,
        [(rule.name, rule.hard, list(rule.settings.items())) for rule in judging.gates],
        judging.rank,
    )


def _sent_bars(bars):
    def table(rows):
        return [row.tobytes() for row in rows]

    return {
        "id": bars.id,
        "times": list(bars.times),
        "close": table(bars.close),
        "before": bars.before.tobytes(),
        "columns": {name: table(rows) for name, rows in bars.columns.items()},
        "retired": sorted(bars.retired),
    }


def _sent_entry(entry, rounds):
    plans = [[run(number) for number in range(1, rounds + 1)] for run in entry.runs]
    return {
        "name": entry.name,
        "provenance": entry.provenance,
        "trials": str(entry.trials),
        "runs": [[made.value if isinstance(made, NoDecision) else made for made in plan] for plan in plans],
        "unknown": entry.unknown,
        "flags": list(entry.flags.items()),
        "carriedLogE": str(entry.carried_log_e),
    }


def sent_season(season):
    terms = asdict(season.terms) | {"liquidate_after": list(season.terms.liquidate_after)}
    return {
        "seed": season.seed,
        "terms": {key[0] + key.title().replace("_", "")[1:]: value for key, value in terms.items()},
        "judging": sent_judging(season.judging),
        "history": season.history and _sent_bars(season.history),
        "rounds": list(map(_sent_bars, season.rounds)),
        "entries": [_sent_entry(entry, len(season.rounds)) for entry in season.entries],
        "final": season.final,
        "noAwards": season.no_awards,
    }


def _unrounded(season, memo):
    """What lies behind each entry's figures, in the order of the peer's `unrounded`."""
    cohort = memo.update(season)[1]
    runs, tally = cohort.runs, cohort.entries.tally
    found = moments_of(tally.sums)
    of_track = (
        found.mean,
        found.deviation,
        found.skew,
        found.kurtosis,
        found.dependence,
        tally.curve.total_return,
    )
    of_runs = np.maximum.reduceat(runs.curve.fall, cohort.first_runs), cohort.average(runs.forecasts.rps)
    return np.array(
        [*of_track, *of_runs, cohort.entries.risk, tally.sizing_z, log_e_value(tally.log_wealth)]
    ).T


def differences(peer, stories, seen):
    """`stories` gives a scorer and its inputs, by name. `seen` counts the verdicts and reason codes."""
    answers = peer(
        ("boards", scorer, list(map(sent_season, seasons))) for scorer, seasons in stories.values()
    )
    for (name, (scorer, seasons)), boards in zip(stories.items(), answers, strict=True):
        for number, season, theirs in zip(count(1), seasons, boards):
            rows, place = SCORERS[scorer](season, memo := Memo()), f"{name}, board {number}"
            seen.update(word for row in rows for word in (row.verdict, *(gate.reason for gate in row.gates)))
            seen.update(boards=1, rows=len(rows))
            for way in ("rows", "afresh"):
                if theirs[way] != plain(rows):
                    yield f"{place}: the app's {way} are {theirs[way]}, and Python's are {plain(rows)}"
            if rows and not np.array_equal(
                theirs["unrounded"], ours := _unrounded(season, memo), equal_nan=True
            ):
                yield f"{place}: unrounded, the app has {theirs['unrounded']}, and Python {ours.tolist()}"


def random_differences(peer, seeds, seen):
    for at in range(0, len(seeds), BATCH):
        yield from differences(
            peer, {f"seed {seed}": random_boards(seed) for seed in seeds[at : at + BATCH]}, seen
        )


def main(seasons, first=0):
    seen = Counter()
    with TemporaryDirectory() as folder:
        found = list(random_differences(scoring_peer(folder), range(first, first + seasons), seen))
    print(*found, dict(seen), f"{seasons:,} seasons, {len(found):,} differences", sep="\n")  # noqa: T201
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
