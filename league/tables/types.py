"""What the readers give. Importing this module does not import NumPy."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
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
    """Answers to what a file can leave open. A field that is None is worked out from the file.

    Attributes:
        dates: Whether the day ("dmy") or the month ("mdy") comes first.
        decimal: The decimal mark: "point" or "comma".
        units: What bare weights or returns are: "fraction", "percent", or "prices" to turn into returns.
        timezone: The zone of times that name none, such as "Europe/Berlin".
        encoding: The text encoding, such as "cp1252".
        sheet: The name of a workbook's sheet.
        stamps: Which end of a bar its time names: "open" or "close".
        column: The label of the column that holds the prices, weights or returns. "ROLE=LABEL" names the
            column for another role, such as "time=Day". Give a list for several.
    """

    dates: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None
    units: Literal["fraction", "percent", "prices"] | None = None
    timezone: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    stamps: Literal["open", "close"] | None = None
    column: str | Sequence[str] | None = None


UNANSWERED = Reading()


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
    doubts: tuple[str, ...] = ()
    """What the reader took on trust. `price_warnings` includes these."""
    zones: Mapping[str, str] = field(default_factory=dict)
    """By asset, the time zone in which a source says that it trades."""


@dataclass(frozen=True)
class Holding:
    asset: str
    """As written, without surrounding space."""
    weight: Decimal
    forecast: tuple[Decimal, ...] | None
    """`Rank1` to `Rank5`."""
    where: str


@dataclass(frozen=True)
class ReturnsTable:
    names: tuple[str, ...]
    times: NDArray[np.datetime64] | None
    """In seconds, strictly increasing. None where the source has only an order."""
    values: NDArray[np.float64]
    """Bars by tracks: simple returns as fractions. NaN where a track has no bar, and otherwise finite."""
    clock: Clock | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trades:
    """Closed trades, in order of entry and then of exit."""

    name: str
    entries: NDArray[np.datetime64]
    exits: NDArray[np.datetime64]
    returns: NDArray[np.float64]
    """Each trade's own simple return as a fraction, with its side applied."""
    sides: NDArray[np.float64] | None
    """1 for long and -1 for short, where the source says."""
    clock: Clock
    notes: tuple[str, ...] = ()
