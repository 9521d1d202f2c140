"""Every scorer, by the version that a season's rules name. One that has signed a board never changes."""

from collections.abc import Mapping
from typing import Protocol

from scoring.v1.board import Board
from scoring.v1.inputs import SeasonInput
from scoring.v1.season import Memo, score_season

__all__ = ["SCORERS", "Memo", "Scorer"]


class Scorer(Protocol):
    def __call__(self, season: SeasonInput, memo: Memo | None = None) -> Board: ...


SCORERS: Mapping[int, Scorer] = {1: score_season}
