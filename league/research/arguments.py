"""Plain arguments, checked: Python callers have no command line to do it for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from league.errors import BadInput
from scoring.errors import ScoringError
from scoring.v1.exact import Floats


@contextmanager
def as_bad_input() -> Iterator[None]:
    """Gives scoring's errors the public type. It also serves as a decorator."""
    try:
        yield
    except ScoringError as error:
        raise BadInput(str(error)) from None


def integer(name: str, value: Any, least: int, most: int = 10**15) -> int:
    if _is_number(value) and least <= value <= most and int(value) == value:
        return int(value)
    raise BadInput(f"{name} is {value!r:.40}. Give a whole number from {least:,} to {most:,}.")


def real(name: str, value: Any, least: float, most: float) -> float:
    if _is_number(value) and least <= value <= most:
        return float(value)
    raise BadInput(f"{name} is {value!r:.40}. Give a number from {least:g} to {most:g}.")


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def numbers(name: str, values: object) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise BadInput(f"{name}: these are not all numbers, in rows of one length. Mend them.") from None
