"""The curves that a page may draw beside a signed board."""

import math
from collections.abc import Sequence
from dataclasses import replace

from league.protocol.boards import PRIVATE_STEP, SignedBoard
from league.reader.chains import input_of
from league.reader.private import is_claimed
from league.reader.replay import Snapshot
from league.views import luck
from league.views.rows import Row, Tracks
from scoring.v1.board import FIGURE_SCALE


def signed_tracks(snapshot: Snapshot, signed: SignedBoard, rows: Sequence[Row]) -> Tracks | None:
    """These rows' curves. One that the log has changed since the board was signed is left out."""
    if not (signed.through_round and rows) or is_claimed(snapshot, signed):
        return None
    given, memo = input_of(snapshot, signed), snapshot.archive.score_cache(signed.season)
    tracks = Tracks.of_season(given, {row.entry for row in rows}, memo)
    step = PRIVATE_STEP / FIGURE_SCALE if snapshot.state.season(signed.season)[1].private else 1e-8
    faithful = {row.entry: tracks.returns[row.entry] for row in rows if _ends_as_signed(tracks, row, step)}
    return replace(tracks, returns=faithful)


def _ends_as_signed(tracks: Tracks, row: Row, step: float) -> bool:
    # A signed figure saturates, so beyond this any two gains are taken to agree.
    largest, level = 1e9, float(luck.log_equity(tracks.returns[row.entry])[-1])
    drawn, signed = (
        math.expm1(min(level, math.log1p(largest))),
        min(row.figures["total_return"] or 0.0, largest),
    )
    return math.isclose(drawn, signed, rel_tol=1e-8, abs_tol=step)
