"""Scorer 2's board for supplied returns, bit for bit, without the work that it does piecemeal or twice."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from operator import ge
from typing import NamedTuple

import numpy as np

from scoring.diagnostics.resample import BLOCK, RESAMPLES
from scoring.v1 import gates
from scoring.v1.board import Board, GateResult
from scoring.v1.deflation import psr
from scoring.v1.exact import Floats
from scoring.v1.field import Field, Track
from scoring.v1.inputs import Judging
from scoring.v1.judge import judge, record_of
from scoring.v1.moments import moments
from scoring.v2.gates import GATE_SET

_AT_ONCE = 128
"""Tracks. It changes no result."""


class Judged(NamedTuple):
    rows: Board
    resampled: Sequence[Floats] | None
    """Each track's mean in each resample, if a gate drew for them all the ones that diagnostics use."""


def judge_supplied(field: Field, judging: Judging) -> Judged:
    resampled = []

    def significance(case: gates.Case, settings: gates.Settings) -> GateResult | None:
        is_shared = (float(settings["resamples"]), float(settings["block"])) == (RESAMPLES, BLOCK)
        if is_shared and not math.isnan(case.sharpe):
            resampled.append(case.resample(settings)[1])
        return GATE_SET.final["significance"](case, settings)

    final = {**GATE_SET.final, "reliability": _reliability_among(field.tracks), "significance": significance}
    rows = judge(field, judging, replace(GATE_SET, final=final))
    return Judged(rows, resampled if len(resampled) == len(rows) else None)


def _reliability_among(tracks: Sequence[Track]) -> gates.Gate:
    """Measures all plain tracks when the first faces the gate. On one track, NumPy's calls cost the most."""

    @cache
    def worst_runs(parts: int) -> dict[int, float]:
        """By the identity of a track's only window, if that has one seed and is judged as it was given."""
        peers = defaultdict(list)
        for track in tracks:
            window, *others = record_of(track).windows
            if not others and window.size >= parts and len(window) == 1 and window is track.windows[0]:
                peers[window.size].append(window)
        found: dict[int, float] = {}
        for windows in peers.values():
            for at in range(0, len(windows), _AT_ONCE):
                batch = windows[at : at + _AT_ONCE]
                found.update(zip(map(id, batch), _least_psr(np.concatenate(batch), parts), strict=True))
        return found

    def reliability(case: gates.Case, settings: gates.Settings) -> GateResult | None:
        window, *others = case.record.windows
        if (least := float(settings["min_psr"])) and not others:
            worst = worst_runs(int(float(settings["windows"]))).get(id(window))
            if worst is not None:
                return gates.compare("reliability", worst, ge, least)
        return GATE_SET.final["reliability"](case, settings)

    return reliability


def _least_psr(tracks: Floats, parts: int) -> Floats:
    runs = (moments(np.ascontiguousarray(run.T)) for run in gates._cut(tracks, parts))
    least: Floats = np.min([psr(run.sharpe, run.bars, run.skew, run.kurtosis) for run in runs], axis=0)
    return least
