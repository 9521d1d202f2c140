"""Combinatorial purged cross-validation (Lopez de Prado 2018).

Observations are cut into k contiguous groups, and every choice of m groups is one split's test set. An
observation's label spans from its start to its own end, both included. Training drops each label that
overlaps a test label (the purge), and a few more after a test group (the embargo).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scoring.errors import ScoringError

if TYPE_CHECKING:
    from scoring.v1.inputs import Floats

Indexes = NDArray[np.int64]

MAX_INDEXES = 10**8
"""Splits times observations: 800 MB of indexes."""


@dataclass(frozen=True, eq=False)
class Split:
    train: Indexes
    test: Indexes
    groups: tuple[int, ...]
    """The groups that make up `test`."""


@dataclass(frozen=True, eq=False)
class CrossValidation:
    groups: tuple[Indexes, ...]
    splits: tuple[Split, ...]

    def __iter__(self) -> Iterator[tuple[Indexes, Indexes]]:
        """Each split's `train` and `test`, which is the form that scikit-learn takes as `cv`."""
        return ((split.train, split.test) for split in self.splits)

    @property
    def repeats(self) -> int:
        """How many splits test each observation, which is also the number of paths: C(k-1, m-1)."""
        return comb(len(self.groups) - 1, len(self.splits[0].groups) - 1)

    def paths(self, results: Sequence[ArrayLike]) -> Floats:
        """Paths by observations, from each split's results on its `test`.

        Path p takes each group from the p-th split that tests it.
        """
        if len(results) != len(self.splits):
            raise ScoringError(
                f"There are {len(self.splits)} splits but {len(results)} results. Give one for each split."
            )
        paths = np.empty((self.repeats, self.groups[-1][-1] + 1))
        filled = np.zeros(paths.shape[1], dtype=np.int64)
        for number, (split, result) in enumerate(zip(self.splits, results, strict=True)):
            if np.shape(result) != split.test.shape:
                raise ScoringError(
                    f"Result {number} has shape {np.shape(result)}, but its split tests {len(split.test)} "
                    "observations. Give one number for each."
                )
            paths[filled[split.test], split.test] = result
            filled[split.test] += 1
        return paths

    def join(self, results: Sequence[ArrayLike]) -> Floats:
        """One value per observation: its mean over the paths.

        Paths laid end to end would count each observation `repeats` times, and overstate every t.
        """
        joined: Floats = self.paths(results).mean(axis=0)
        return joined


def cpcv(starts: Indexes, ends: Indexes, groups: int, test_groups: int, embargo: int) -> CrossValidation:
    """Every split of labels in order of start. `embargo` counts observations, and looks only forward."""
    _check_labels(starts, ends)
    _check_design(len(starts), groups, test_groups, embargo)
    members = tuple(np.array_split(np.arange(len(starts), dtype=np.int64), groups))
    barred = np.array([_barred(starts, ends, group, embargo) for group in members])
    splits = tuple(
        Split(
            train=np.flatnonzero(~barred[list(chosen)].any(axis=0)),
            test=np.concatenate([members[group] for group in chosen]),
            groups=chosen,
        )
        for chosen in combinations(range(groups), test_groups)
    )
    for split in splits:
        if not len(split.train):
            raise ScoringError(
                f"Testing groups {list(split.groups)} leaves nothing to train on. "
                "Use shorter labels, a shorter embargo or fewer test groups."
            )
    return CrossValidation(members, splits)


def _barred(starts: Indexes, ends: Indexes, group: Indexes, embargo: int) -> NDArray[np.bool_]:
    """Which observations may not train a model that is tested on `group`."""
    barred: NDArray[np.bool_] = ends >= starts[group[0]]
    first_clear = int(np.searchsorted(starts, ends[group].max(), side="right"))
    barred[first_clear + embargo :] = False
    return barred


def _check_labels(starts: Indexes, ends: Indexes) -> None:
    if len(starts) != len(ends):
        raise ScoringError(f"There are {len(starts)} starts but {len(ends)} ends. Give both for each label.")
    if len(unsorted := np.flatnonzero(starts[1:] < starts[:-1])):
        raise ScoringError(f"Label {unsorted[0] + 1} starts before the one before it. Sort them by start.")
    if len(backward := np.flatnonzero(ends < starts)):
        raise ScoringError(f"Label {backward[0]} ends before it starts. Give its last bar, not its length.")


def _check_design(observations: int, groups: int, test_groups: int, embargo: int) -> None:
    if not 1 <= test_groups < groups:
        raise ScoringError(f"Cannot test {test_groups} of {groups} groups. Test at least one, and not all.")
    if groups > observations:
        raise ScoringError(f"{observations} observations cannot fill {groups} groups. Use fewer groups.")
    if embargo < 0:
        raise ScoringError(f"The embargo is {embargo}. Give a number of observations, 0 or more.")
    if comb(groups, test_groups) * observations > MAX_INDEXES:
        raise ScoringError(
            f"Testing {test_groups} of {groups} groups makes too many splits to hold. Use fewer groups."
        )
