"""What the readers give. Importing this module does not import NumPy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Clock = Literal["date", "utc", "local"]
"""Whether times are dates, instants, or times of day in a zone that the file does not name."""


@dataclass(frozen=True)
class Reading:
    """Answers to what a file can leave open. Each field is a flag of the same name."""

    dates: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None
    units: Literal["fraction", "percent"] | None = None
    timezone: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class PriceTable:
    assets: tuple[str, ...]
    times: NDArray[np.datetime64]
    """In seconds, strictly increasing. A date is its midnight."""
    clock: Clock
    close: NDArray[np.float64]
    """Times by assets. NaN is a gap. A price at or below zero is kept, for the caller to refuse."""
    where: Callable[[int, int], str]
    """The place of a row and asset, such as `prices.csv line 7`."""
    columns: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    """Any of open, high, low, volume, spread and carry, shaped like `close` and adjusted like it."""
    notes: tuple[str, ...] = ()
    """How the files were read."""


@dataclass(frozen=True)
class Holding:
    asset: str
    """As written, without surrounding space."""
    weight: Decimal
    forecast: tuple[Decimal, ...] | None
    """`Rank1` to `Rank5`."""
    where: str
