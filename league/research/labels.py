"""Folds in which no label's future leaks into training."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from league.config.limits import MAX_ROWS
from league.errors import BadInput
from league.research.arguments import as_bad_input, integer, numbers
from league.tables.records import is_records
from league.tables.returns import read_trades
from league.tables.types import UNANSWERED, Reading
from scoring.v1.exact import Floats
from scoring.validation import barriers, folds


@dataclass(frozen=True, eq=False)
class CrossValidation(folds.CrossValidation):
    """The splits that `cpcv` made. It iterates over `(train, test)`, which scikit-learn takes as `cv`.

    Attributes:
        groups: The indexes of the observations in each group.
        splits: For each split: the `groups` that it tests, and the indexes of its `train` and `test`.
        repeats: How many splits test each observation, which is also the number of paths.
    """

    @as_bad_input()
    def paths(self, results: Sequence[ArrayLike]) -> Floats:
        """Join the splits' results into paths, each of which has every observation once.

        Args:
            results: For each split, one number for each observation of its `test`.

        Returns:
            An array of paths by observations.

        Raises:
            BadInput: The results do not have the splits' shapes.
        """
        return super().paths([numbers("results", result) for result in results])


@as_bad_input()
def cpcv(
    labels: object,
    *,
    groups: int = 6,
    test_groups: int = 2,
    embargo: int = 0,
    starts: object = None,
    reading: Reading = UNANSWERED,
    ends: object = None,
) -> CrossValidation:
    """Combinatorial purged cross-validation: every way to test `test_groups` of `groups`.

    Training leaves out each label that overlaps a test label.

    Args:
        labels: A count or a pandas index of observations, trades, or each label's own last bar or time.
        groups: How many runs of consecutive observations to make, from 2 to 1,000.
        test_groups: How many of them each split tests.
        embargo: How many more observations to leave out of training after those that overlap.
        starts: Each label's first bar or time. By default a pandas Series' index, or else one label to a bar.
        reading: Answers to what a file leaves open, such as the order of its dates.
        ends: With a count or an index, each label's last bar or time. By default a label lasts one bar.

    Returns:
        The splits.

    Raises:
        BadInput: The labels cannot be read, or cannot be split in this way.
    """
    first, last = _spans(labels, starts, ends, reading)
    sizes = (
        integer("groups", groups, 2, 1000),
        integer("test_groups", test_groups, 1),
        integer("embargo", embargo, 0),
    )
    return CrossValidation(**vars(folds.cpcv(first, last, *sizes)))


def _spans(labels: Any, starts: Any, ends: Any, reading: Reading) -> tuple[folds.Indexes, folds.Indexes]:
    is_listed = isinstance(labels, str | PathLike) or hasattr(labels, "columns") or is_records(labels)
    if ends is not None and (starts is not None or is_listed or isinstance(labels, barriers.Trades)):
        raise BadInput("ends= goes with a count or an index of observations, which are then the starts.")
    if isinstance(labels, barriers.Trades):
        return labels.spans
    if is_listed:
        trades = read_trades(labels, reading)
        return trades.entries.astype(np.int64), trades.exits.astype(np.int64)
    if isinstance(labels, Integral):
        starts = labels = np.arange(integer("labels", labels, 2, MAX_ROWS), dtype=np.int64)
    return _given_spans(labels, starts, ends)


def _given_spans(labels: Any, starts: Any, ends: Any) -> tuple[folds.Indexes, folds.Indexes]:
    last, timed = _instants("labels", labels)
    if ends is not None:
        if hasattr(ends, "iloc") and hasattr(labels, "nlevels") and not ends.index.equals(labels):
            raise BadInput("ends: its index is not that of the observations. Give both the same rows.")
        starts, labels, (last, timed) = labels, ends, _instants("ends", ends)
    elif starts is None and hasattr(labels, "iloc") and (timed or labels.index.dtype.kind == "i"):
        starts = labels.index
    elif starts is None and timed and hasattr(labels, "nlevels"):
        starts = labels
    first, starts_timed = _instants("starts", np.arange(len(last)) if starts is None else starts)
    if timed != starts_timed:
        raise BadInput(
            "The labels' starts and ends are not both times, or both bars. A list or a column gives the ends,"
            " so give starts= to match. If these are the observations' own times, give a DatetimeIndex."
        )
    if _zone(starts) != _zone(labels) and None in (_zone(starts), _zone(labels)):
        raise BadInput("Of the labels' starts and ends, only one has a time zone. Give both one, or neither.")
    return first, last


def _zone(values: object) -> Any:
    return getattr(getattr(values, "dtype", None), "tz", None)


def _instants(name: str, values: Any) -> tuple[folds.Indexes, bool]:
    """As integers, and whether they were times."""
    if getattr(values, "nlevels", 1) > 1:
        raise BadInput(f"{name}: this index has several levels. Give its times, from `get_level_values`.")
    problem = BadInput(f"{name}: give a whole bar number, or a time, for every label. Drop any without one.")
    try:
        if str(getattr(values, "dtype", "")).startswith("period"):
            values = getattr(values, "dt", values).start_time
        array = np.asarray(values, dtype=None if _zone(values) is None else "datetime64[us]")
        array = array.astype("datetime64[us]") if array.dtype.kind in "MOU" else array
    except (TypeError, ValueError):
        raise problem from None
    timed = array.dtype.kind == "M"
    if array.ndim != 1 or array.dtype.kind not in "Miuf" or not np.isfinite(array).all():
        raise problem
    if not timed and ((array % 1 != 0) | (np.abs(array) >= 2.0**63)).any():
        raise problem
    return array.astype(np.int64), timed
