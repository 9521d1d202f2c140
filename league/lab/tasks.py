"""QuantCode-Bench's tasks, and the prices on which each is tried."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from random import Random

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from league.backtests.downloads import Day, download, span_of
from league.config.text import read_text
from league.config.times import DAY, parse_duration
from league.errors import BadInput
from league.protocol.values import counted, listed
from league.tables.prices import read_prices
from league.tables.types import PriceTable, Reading
from ledger.codec import first_fault
from ledger.display import one_line

MADE_UP = "made-up"

_BARS, _BARS_TO_A_TREND = 1_000, 50
_FIRST_DAY = np.datetime64("2020-01-06")


class Task(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int | str
    reformulated_task: str = Field(min_length=1)
    difficulty: str | None = None
    ticker: str | None = None
    yf_symbol: str | None = None
    timeframe: str | None = None
    start: object = None
    end: object = None
    """The first and last day to download. They are read only if there is a source."""

    @property
    def symbol(self) -> str | None:
        return self.yf_symbol or self.ticker

    @property
    def names(self) -> list[str]:
        """What its prices may be called, in lower case, with the closest first."""
        names = (f"{self.yf_symbol}_{self.timeframe}", self.yf_symbol, self.ticker)
        return [name.casefold() for name in names if name]


def read_tasks(path: Path) -> list[Task]:
    text = read_text(path)
    try:
        items = json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"{path} line {error.lineno}: this is not valid JSON: {error.msg}. Mend it.") from None
    except (ValueError, RecursionError):
        raise BadInput(f"{path}: this JSON is nested too deeply or has a huge number. Mend it.") from None
    if not items or not isinstance(items, list):
        raise BadInput(f'{path}: expected a list such as [{{"id": 1, "reformulated_task": "..."}}].')
    tasks: dict[str, Task] = {}
    for place, given in enumerate(items, 1):
        try:
            task = Task.model_validate(given)
        except ValidationError as error:
            raise BadInput(f"{path}, task {place}: {first_fault(error)}. Mend it.") from None
        if tasks.setdefault(str(task.id), task) is not task:
            raise BadInput(f"{path}, task {place}: an earlier task has the id {task.id}. Change one.")
    return list(tasks.values())


def read_markets(prices: object, reading: Reading) -> list[PriceTable]:
    """Each source is read alone, since their bars may be of different lengths."""
    sources = [] if prices is None else prices if isinstance(prices, list | tuple) else [prices]
    return [read_prices(source, reading) for source in sources]


def download_markets(
    tasks: Sequence[Task], source: str, start: Day | None, end: Day | None
) -> dict[int | str, PriceTable]:
    """By task, daily bars of its symbol or ticker, or else of the first that any task names."""
    first = next(filter(None, (task.symbol for task in tasks)), None)
    if first is None:
        raise BadInput('--source needs a symbol, and no task has one. Give a task a "yf_symbol" or "ticker".')
    by_span: dict[tuple[date, date], dict[int | str, str]] = {}
    for task in tasks:
        span = span_of(task.start or start, task.end or end)
        by_span.setdefault(span, {})[task.id] = task.symbol or first
    markets: dict[int | str, PriceTable] = {}
    for span, symbols in by_span.items():
        table = download(source, list(dict.fromkeys(symbols.values())), *span)
        markets |= {task: read_prices(table, assets=[symbol]) for task, symbol in symbols.items()}
    return markets


def market_for(task: Task, markets: Sequence[PriceTable]) -> PriceTable:
    """One asset: SYMBOL_TIMEFRAME, the symbol or the ticker, or else the first. With no prices, made up."""
    if not markets:
        intraday = re.fullmatch(r"[1-9]\d{0,2}m|1?[1-9]h", task.timeframe or "")
        return made_up(parse_duration(intraday[0]) if intraday else DAY)
    held = {asset.casefold(): (table, asset) for table in markets for asset in table.assets}
    found = (held[name] for name in task.names if name in held)
    table, asset = next(found, (markets[0], markets[0].assets[0]))
    return read_prices(table, assets=[asset])


def stand_in_warnings(stand_ins: Iterable[tuple[str, str]]) -> list[str]:
    """From each task's asset, and the symbol that it stands in for."""
    wanted: dict[str, list[str]] = {}
    for asset, symbol in stand_ins:
        wanted.setdefault(asset, []).append(one_line(symbol, 40))
    return [
        f"there are no prices for {listed(dict.fromkeys(symbols))}, so {counted(len(symbols), 'task')} ran "
        f"on {asset} prices instead. Give --prices {symbols[0]}=FILE, or --source"
        for asset, symbols in wanted.items()
    ]


def made_up(step: int) -> PriceTable:
    """Always the same bars, with trends, gaps, ranges and volume, so that most rules have cause to trade."""
    random, close, drift, rows = Random(0), 100.0, 0.0, []
    for bar in range(_BARS):
        if bar % _BARS_TO_A_TREND == 0:
            drift = random.gauss(math.log(100 / close) / 200, 0.003)
        opening = close * math.exp(random.gauss(0, 0.005))
        close = opening * math.exp(move := random.gauss(drift, 0.015))
        high = max(opening, close) * (1 + abs(random.gauss(0, 0.006)))
        low = min(opening, close) * (1 - abs(random.gauss(0, 0.006)))
        rows.append([close, opening, high, low, 1e6 * math.exp(random.gauss(30 * abs(move), 0.4))])
    closes, *others = np.round(rows, 2).T[:, :, None]
    columns = dict(zip(("open", "high", "low", "volume"), others, strict=True))
    if step == DAY:
        days = np.busday_offset(_FIRST_DAY, np.arange(_BARS)).astype("datetime64[s]")
        return PriceTable((MADE_UP,), days, "date", closes, lambda *_: MADE_UP, columns)
    times = _FIRST_DAY.astype("datetime64[s]") + step * np.arange(1, _BARS + 1)
    return PriceTable((MADE_UP,), times, "utc", closes, lambda *_: MADE_UP, columns)
