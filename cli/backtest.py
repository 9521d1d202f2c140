"""`league backtest`, and the flags for a backtest's prices and rules that other commands share."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import league
from cli import options
from cli.command import command
from cli.output import say, warn
from cli.runner import Image, Install, Models, Record, Replay, Sandbox, Scheduler, Unsandboxed, Workers, host
from cli.scored import show_scored

app = Typer()

_DOWNLOAD, _RULES = "Download prices", "Rules"


def _rule(metavar: str, text: str) -> object:
    return Option(metavar=metavar, help=text, rich_help_panel=_RULES)


def _download(flag: str, metavar: str, text: str) -> object:
    return Option(flag, metavar=metavar, help=text, rich_help_panel=_DOWNLOAD)


_PRICES = Option(metavar="FILE", help="A price file, or NAME=FILE. Repeatable.")
Prices = Annotated[list[str], _PRICES]
Source = Annotated[
    str | None, _download("--source", "NAME", "ecb, yahoo, or a crypto exchange such as kraken.")
]
Start = Annotated[str | None, _download("--from", "DATE", "The first day. By default 700 days before --to.")]
End = Annotated[
    str | None, _download("--to", "DATE", "The last day. By default, the last to end everywhere.")
]
SeasonFile = Annotated[str | None, _rule("FILE", "Take the rules from a season file. Flags override it.")]
Preset = Annotated[
    str | None, _rule("NAME", "The gates, costs and mandate: standard (the default), calibrated or another.")
]
Warmup = Annotated[int | None, _rule("N", "Bars seen up to the first decision. By default 60.")]
Lag = Annotated[int | None, _rule("N", "Bars from the last one seen to the trade. By default 1.")]
Every = Annotated[int | None, _rule("N", "Bars between decisions. By default 1.")]
Fee = Annotated[float | None, _rule("X", "The fee on the value traded, in basis points.")]


def _show_backtest(board: "league.Backtest") -> None:
    warn(*board.warnings)
    show_scored(replace(board, notes=tuple(note for note in board.notes if note not in board.warnings)))
    for row in board.rows:
        if row.extra["failure"] and (printed := row.extra["printed"].strip()):
            say(f"\nThe last that {row.entry} printed:")
            for line in list(filter(str.strip, printed.splitlines()))[-10:]:
                say(f"  {line[:200]}")


@command(app, "backtest", example="backtest momentum.py --prices prices.csv --fee-bps 2", show=_show_backtest)
def backtest(
    code: Annotated[
        list[str],
        Argument(
            metavar="CODE...",
            help="Code, or tables of weights by date. With --unsandboxed, also URLs or commands.",
        ),
    ],
    prices: Annotated[list[str] | None, _PRICES] = None,
    source: Source = None,
    assets: Annotated[
        str | None, _download("--assets", "A,B", "The assets. By default, the season's.")
    ] = None,
    start: Start = None,
    end: End = None,
    trials: Annotated[int, Option(metavar="N", help="How many other strategies you tried.")] = 0,
    side: Annotated[str | None, Option(metavar="FILE", help="News and fundamentals, as JSON lines.")] = None,
    stress: Annotated[
        Literal["crash", "whipsaw"] | None, Option(help="Lay this shock over the prices.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Draws the shock and the mask.")] = 0,
    weight_stamps: Annotated[
        Literal["open", "close"] | None,
        Option(
            help="Whether a row of weights is labelled by the start or the end of the prices that it uses."
        ),
    ] = None,
    baselines: Annotated[
        bool, Option("--baselines", help="Add rows for buy-and-hold, momentum and coin-tossers.")
    ] = False,
    diagnostics: options.Diagnostics = False,
    html: options.Html = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write each bar's return, turnover, cost and weights, as CSV."),
    ] = None,
    season: SeasonFile = None,
    preset: Preset = None,
    warmup: Warmup = None,
    lag: Lag = None,
    every: Every = None,
    fill: Annotated[
        Literal["close", "open"] | None, _rule("close|open", "Trade there, or at the next open.")
    ] = None,
    fee_bps: Fee = None,
    max_gross: Annotated[float | None, _rule("X", "The most that weights may sum to. By default 1.")] = None,
    seeds: Annotated[int | None, _rule("N", "Runs of each strategy, with seeds from 0.")] = None,
    windows: Annotated[int | None, _rule("N", "Stretches that each get a fresh process.")] = None,
    mask: Annotated[
        bool, Option("--mask", help="Disguise names, dates and price levels.", rich_help_panel=_RULES)
    ] = False,
    timeout: Annotated[
        str | None, _rule("TIME", "The longest that one answer may take. By default 30s.")
    ] = None,
    memory_mb: Annotated[int | None, _rule("N", "The memory limit. By default 512.")] = None,
    periods_per_year: options.Year = None,
    sandbox: Sandbox = None,
    image: Image = None,
    unsandboxed: Unsandboxed = False,
    install: Install = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    models: Models = None,
    record: Record = None,
    replay: Replay = None,
    *,
    reading: "league.Reading",
) -> "league.Backtest":
    """Try code or a table of weights on past prices, with no league, and print a board."""
    if out is not None:
        from league.backtests.result import check_csv

        check_csv(out)
    with host(models, record, replay, scheduler) as ask:
        board = league.backtest(
            code,
            prices,
            source=source,
            assets=assets,
            start=start,
            end=end,
            trials=trials,
            side=side,
            stress=stress,
            seed=seed,
            season=season,
            preset=preset,
            warmup=warmup,
            lag=lag,
            every=every,
            fill=fill,
            fee_bps=fee_bps,
            max_gross=max_gross,
            seeds=seeds,
            windows=windows,
            mask=mask or None,
            timeout=f"{timeout}s" if timeout and timeout.isdigit() else timeout,
            memory_mb=memory_mb,
            periods_per_year=periods_per_year,
            sandbox=sandbox,
            image=image,
            unsandboxed=unsandboxed,
            install=install,
            workers=workers,
            scheduler=scheduler,
            reading=reading,
            ask=ask,
            weight_stamps=weight_stamps,
            baselines=baselines,
            diagnostics=diagnostics,
        )
    if html is not None:
        board.to_html(html)
    if out is not None:
        board.to_csv(out)
    return board
