"""From a table of prices to what a book needs to know of each bar."""

from typing import NamedTuple

import numpy as np

from scoring.v1.exact import Bools, Floats
from scoring.v1.inputs import Bars, Terms

MAX_RETURN = 1e6
"""A bar's return is capped here, so that no power of it overflows."""

BPS = 1e-4


class Quote(NamedTuple):
    """Per asset, at one instant."""

    tradable: Bools
    charge: Floats
    """The fee and half the spread, as a share of the value traded."""


class Move(NamedTuple):
    """One bar. Each array is a column of assets, so that it spreads over many books."""

    returns: Floats
    """From close to close, with carry."""
    overnight: Floats | None
    """The part of that before orders fill, if they fill at the open."""
    session: Floats
    """The part after they fill."""
    fill: Quote
    close: Quote
    retired: Bools


def moves(bars: Bars, terms: Terms, assets: int | None = None) -> list[Move]:
    """The bars after row 0, laid out for that many assets."""
    close = _real(_widen(bars.close, assets))
    assets = close.shape[1]
    mark = marks(bars, assets)
    carry = np.clip(np.nan_to_num(_column(bars, "carry", assets)[1:]), -1.0, MAX_RETURN)
    returns = change(mark[:-1], mark[1:], carry)
    retired = retired_in(bars, assets)[:, None]
    tradable = ~np.isnan(close if terms.gaps == "wait" else mark)
    spread = _column(bars, "spread", assets)
    spread = np.where(spread >= 0, np.minimum(spread, 2 / BPS), terms.spread_bps)
    charge = (terms.fee_bps + spread / 2) * BPS

    overnight, session, fillable = None, returns, tradable[:-1]
    if terms.fill == "open" and "open" in bars.columns:
        opens = np.where(np.isnan(close), np.nan, _real(_column(bars, "open", assets)))[1:]
        price = np.where(np.isnan(opens), mark[:-1], opens)
        overnight, session = change(mark[:-1], price, carry), change(price, mark[1:])
        fillable = ~np.isnan(opens if terms.gaps == "wait" else price)
    fill_charge = charge[:-1] if overnight is None else charge[1:]
    return [
        Move(
            returns[bar, :, None],
            None if overnight is None else overnight[bar, :, None],
            session[bar, :, None],
            Quote(fillable[bar, :, None], fill_charge[bar, :, None]),
            Quote(tradable[bar + 1, :, None], charge[bar + 1, :, None]),
            retired,
        )
        for bar in range(len(returns))
    ]


def marks(bars: Bars, assets: int) -> Floats:
    """The last real price at each row, or NaN before an asset has one."""
    prices = _real(np.concatenate([_widen(bars.before[None], assets), _widen(bars.close, assets)]))
    latest = np.maximum.accumulate(np.where(np.isnan(prices), 0, np.arange(len(prices))[:, None]))
    return np.take_along_axis(prices, latest, axis=0)[1:]


def change(start: Floats, end: Floats, carry: Floats | float = 0.0) -> Floats:
    """The simple return, which is just the carry where either price is unknown."""
    with np.errstate(over="ignore"):
        moved = end / start - 1
    return np.clip(np.where(np.isnan(moved), 0.0, moved) + carry, -1.0, MAX_RETURN)


def retired_in(bars: Bars, assets: int) -> Bools:
    return np.array([asset in bars.retired for asset in range(assets)], dtype=bool)


def _real(prices: Floats) -> Floats:
    return np.where((prices > 0) & (prices < np.inf), prices, np.nan)


def _column(bars: Bars, name: str, assets: int) -> Floats:
    return _widen(bars.columns.get(name, bars.close[:, :0]), assets)


def _widen(table: Floats, assets: int | None) -> Floats:
    if assets is None or table.shape[1] >= assets:
        return table[:, :assets]
    return np.concatenate([table, np.full((len(table), assets - table.shape[1]), np.nan)], axis=1)
