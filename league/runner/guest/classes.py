"""Plays a class `Strategy(symbols, seed)` whose `on_bar(bar)` gives weights, as in Alpha-Gate."""

from __future__ import annotations

from .link import Link, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


def serve(job: dict[str, Any]) -> None:
    run(job, _play)


def _play(link: Link, module: ModuleType, job: dict[str, Any]) -> None:
    symbols = tuple(job["symbols"])
    strategy = module.Strategy(symbols=symbols, seed=job["seed"])
    while True:
        link.send({"weights": _in_order(strategy.on_bar(link.receive()), symbols)})


def _in_order(weights: Any, symbols: tuple[str, ...]) -> list[float]:
    if weights is None:
        raise TypeError("on_bar returned None, not a weight for each symbol")
    if isinstance(weights, dict):
        if unknown := weights.keys() - set(symbols):
            given = min(map(repr, unknown))
            raise ValueError(f"on_bar gave a weight to {given}, which is not a symbol, as {symbols[0]!r} is")
        weights = [weights.get(symbol, 0) for symbol in symbols]
    return list(map(float, weights))
