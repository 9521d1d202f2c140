"""Small builders of the scorer's inputs. They need only NumPy and BLAKE3."""

from itertools import pairwise

import numpy as np
from blake3 import blake3

from scoring.v1.board import FIGURE_SCALE
from scoring.v1.field import Field, Track
from scoring.v1.inputs import WEIGHT_SCALE, Bars, Decision, EntryInput, NoDecision, SeasonInput, Terms
from scoring.v1.presets import resolve


def packed(values):
    return np.rint(np.asarray(values, dtype=float) * WEIGHT_SCALE).astype(">i8").tobytes()


def decide(weights, forecasts=None):
    if isinstance(weights, NoDecision | Decision):
        return weights
    return Decision(packed(weights), None if forecasts is None else packed(forecasts))


def entry(name, *plans, **more):
    """Each plan is one seed's decisions, by round. A round past its end is missed."""

    def run(plan):
        made = [decide(weights) for weights in plan]
        return lambda number: made[number - 1] if number <= len(made) else NoDecision.MISSED

    return EntryInput(name, "sealed", more.pop("trials", 0), tuple(map(run, plans)), **more)


def cut(close, start, end, columns=None, retired=()):
    earlier = [column[~np.isnan(column)] for column in close[:start].T]
    before = np.array([prices[-1] if len(prices) else np.nan for prices in earlier])
    rows = slice(start, end + 1)
    named = {name: column[rows] for name, column in (columns or {}).items()}
    identity = blake3(close[rows].tobytes() + repr((start, end, retired)).encode()).digest()
    return Bars(identity, range(start, end + 1), close[rows], before, named, frozenset(retired))


def season(close, edges, entries, *, preset="standard", gates=None, final=True, columns=None, **terms):
    """Rounds run between neighbouring `edges`, which are rows of `close`. Earlier rows are history."""
    close = np.array(close, dtype=float).reshape(len(close), -1)
    return SeasonInput(
        seed=b"test",
        terms=Terms(**{"periods_per_year": 252} | terms),
        judging=resolve(preset, gates or {}),
        history=cut(close, 0, edges[0]),
        rounds=[cut(close, start, end, columns) for start, end in pairwise(edges)],
        entries=entries,
        final=final,
    )


def walk(rng, bars, assets, deviation=0.01):
    return 100 * np.cumprod(1 + deviation * rng.standard_normal((bars + 1, assets)), axis=0)


def field(tracks, trials=None, **more):
    """From a mapping of names to returns. `more` goes to every track."""
    made = [
        Track(name, [np.atleast_2d(np.asarray(values, float))], **more) for name, values in tracks.items()
    ]
    return Field(made, 252, trials)


def by_name(board):
    return {row.entry: row for row in board}


def gate(row, name):
    return next(result for result in row.gates if result.name == name)


def value(row, name):
    signed = row.figures[name]
    return None if signed is None else signed / FIGURE_SCALE
