"""Plays a class `Strategy(symbols, seed)` whose `on_bar(bar)` gives weights, as in Alpha-Gate."""

from __future__ import annotations

from .link import Link, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import ModuleType
    from typing import Any

_SHAPES = "Return a list in the order of the symbols, a dict or a Series by symbol, or None to hold"


class _Unreadable(Exception):
    """It is for the host to say whether this answer counts."""


def serve(job: dict[str, Any]) -> None:
    run(job, _play)


def _play(link: Link, module: ModuleType, job: dict[str, Any]) -> None:
    symbols = tuple(job["symbols"])
    strategy = module.Strategy(symbols=symbols, seed=job["seed"])
    read = _first_reading if job["first_reading"] else _in_order
    while True:
        answer = strategy.on_bar(link.receive())
        try:
            link.send({"weights": read(answer, symbols)})
        except _Unreadable as error:
            link.send({"unreadable": str(error)[:1000]})


def _in_order(answer: Any, symbols: tuple[str, ...]) -> list[float] | None:
    if answer is None:
        return None
    if hasattr(answer, "columns"):
        raise _Unreadable("on_bar returned a table. Return one row or column of it, such as `frame.iloc[-1]`")
    if (pairs := _labelled(answer, symbols)) is not None:
        answer = _by_label(pairs, symbols)
    try:
        if isinstance(answer, str | bytes | set | frozenset):
            raise TypeError
        weights = iter(answer)
    except TypeError:
        raise _Unreadable(f"on_bar returned a value of type {type(answer).__name__}. {_SHAPES}") from None
    return [_number(weight, symbols[place : place + 1]) for place, weight in enumerate(weights)]


def _labelled(answer: Any, symbols: tuple[str, ...]) -> list[tuple[Any, Any]] | None:
    """Its labels and their weights. None if it has only an order."""
    if hasattr(answer, "dims") and hasattr(answer, "to_series"):  # An xarray.
        answer = answer.to_series()
    if hasattr(answer, "_fields"):  # A named tuple, or a database's row.
        return list(zip(answer._fields, answer, strict=False))
    if names := getattr(getattr(answer, "dtype", None), "names", None):  # A NumPy record.
        return [(name, answer[name]) for name in names]
    if not hasattr(answer, "items"):
        return list(dict(answer).items()) if hasattr(answer, "keys") else None
    pairs = list(answer.items())
    # A Series that was made from a list is labelled 0, 1, 2, which says nothing.
    is_counted = all(isinstance(label, int) and label == place for place, (label, _) in enumerate(pairs))
    return None if pairs and is_counted and hasattr(answer, "index") else pairs


def _by_label(pairs: Iterable[tuple[Any, Any]], symbols: tuple[str, ...]) -> list[Any]:
    known, given = set(symbols), {}
    for key, weight in pairs:
        label = str(int(key)) if hasattr(key, "__index__") else key  # Assets may be numbered, as CRSP's are.
        if not isinstance(label, str) or label not in known:
            raise _Unreadable(
                f"on_bar gave a weight to {label!r:.80}, which is not a symbol, as {symbols[0]!r} is. Label "
                "weights with the `symbols` that the class was given"
            )
        if label in given:
            raise _Unreadable(f"on_bar gave {label} two weights")
        given[label] = weight
    return [given.get(symbol, 0) for symbol in symbols]


def _number(weight: Any, symbol: tuple[str, ...]) -> float:
    """`symbol` is empty for a weight too many."""
    try:
        if isinstance(weight, str | bytes):
            raise TypeError
        return float(weight)
    except (TypeError, ValueError, OverflowError):
        whose = "".join(symbol) or "no symbol"
        raise _Unreadable(f"on_bar gave {whose} the weight {weight!r:.80}, which is not a number") from None


def _first_reading(weights: Any, symbols: tuple[str, ...]) -> list[float]:
    if weights is None:
        raise TypeError("on_bar returned None, not a weight for each symbol")
    if isinstance(weights, dict):
        if unknown := weights.keys() - set(symbols):
            given = min(map(repr, unknown))
            raise ValueError(f"on_bar gave a weight to {given}, which is not a symbol, as {symbols[0]!r} is")
        weights = [weights.get(symbol, 0) for symbol in symbols]
    return list(map(float, weights))
