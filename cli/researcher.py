"""Commands that judge returns with no league."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

import league
from cli.command import command
from cli.options import Diagnostics, Html, Year
from cli.scored import show_checked, show_scored

if TYPE_CHECKING:
    from league.research import Checked, Scored

app = Typer()

Preset = Annotated[
    str,
    Option(metavar="NAME", help="The gates: standard, calibrated, falsify, sharpebench, alpha-gate or m6."),
]
Gates = Annotated[
    list[str] | None,
    Option(
        "--gate",
        metavar="NAME=VALUE",
        help="Override a gate, as in deflation=0.99, skill=0.01, reliability.windows=4 or exposure=false.",
    ),
]
Benchmark = Annotated[
    str | None, Option(metavar="FILE|TRACK", help="The market's returns: a file, or a column of FILE.")
]
BenchmarkUnits = Annotated[
    Literal["fraction", "percent", "prices"] | None,
    Option(help="What the benchmark's file holds, if it differs from FILE."),
]
CashRate = Annotated[
    str | None,
    Option(metavar="RATE", help="What cash earned a year, such as 4%. It is taken from each return."),
]
Factors = Annotated[
    str | None,
    Option(metavar="FILE", help="Factors' returns, such as Ken French's. Adds alpha and loadings."),
]
FactorUnits = Annotated[
    Literal["fraction", "percent", "prices"] | None, Option(help="What the factors' file holds.")
]
Seeds = Annotated[int, Option(metavar="N", help="In a submissions file, the runs that make one window.")]


@command(app, "score", example="score returns.csv --trials 200 --benchmark SPY", show=show_scored)
def score(
    file: Annotated[
        str, Argument(metavar="FILE", help="Returns as a wide or long table, or SharpeBench's submissions.")
    ],
    reading: "league.Reading",
    preset: Preset = "standard",
    trials: Annotated[
        int | None, Option(metavar="N", help="How many were tried in all, if more than FILE holds.")
    ] = None,
    gate: Gates = None,
    benchmark: Benchmark = None,
    benchmark_units: BenchmarkUnits = None,
    cash_rate: CashRate = None,
    factors: Factors = None,
    factor_units: FactorUnits = None,
    periods_per_year: Year = None,
    seeds: Seeds = 1,
    diagnostics: Diagnostics = False,
    html: Html = None,
) -> "Scored":
    """Rank a field of returns, and say which show skill and which could be luck."""
    board = league.score(
        file,
        preset=preset,
        trials=trials,
        gates=_overrides(gate),
        benchmark=benchmark,
        benchmark_units=benchmark_units,
        cash_rate=cash_rate,
        factors=factors,
        factor_units=factor_units,
        periods_per_year=periods_per_year,
        seeds=seeds,
        diagnostics=diagnostics,
        reading=reading,
    )
    if html is not None:
        board.to_html(html)
    return board


@command(app, "check", example="check returns.csv --trials 200 --preset falsify", show=show_checked)
def check(
    file: Annotated[str, Argument(metavar="FILE", help="One track of returns, or a list of trades.")],
    reading: "league.Reading",
    trials: Annotated[
        int | None, Option(metavar="N", help="Required: how many variants you tried, discarded ones too.")
    ] = None,
    preset: Preset = "standard",
    gate: Gates = None,
    benchmark: Benchmark = None,
    benchmark_units: BenchmarkUnits = None,
    cash_rate: CashRate = None,
    factors: Factors = None,
    factor_units: FactorUnits = None,
    incumbent: Annotated[
        str | None, Option(metavar="FILE|TRACK", help="The strategy that this one would replace.")
    ] = None,
    tried: Annotated[
        str | None, Option(metavar="FILE", help="The returns of every configuration tried, for PBO.")
    ] = None,
    entry: Annotated[str | None, Option(metavar="TRACK", help="The track, if FILE has several.")] = None,
    periods_per_year: Year = None,
    seeds: Seeds = 1,
    diagnostics: Diagnostics = False,
    html: Html = None,
) -> "Checked":
    """Judge one backtest, as the best of all that you tried."""
    board = league.check(
        file,
        trials=trials,
        preset=preset,
        gates=_overrides(gate),
        benchmark=benchmark,
        benchmark_units=benchmark_units,
        cash_rate=cash_rate,
        factors=factors,
        factor_units=factor_units,
        incumbent=incumbent,
        tried=tried,
        entry=entry,
        periods_per_year=periods_per_year,
        seeds=seeds,
        diagnostics=diagnostics,
        reading=reading,
    )
    if html is not None:
        board.to_html(html)
    return board


def _overrides(flags: list[str] | None) -> dict[str, Any]:
    """`--gate` flags in the shape of a season's `[gates]` table."""
    overrides: dict[str, Any] = {}
    for flag in flags or ():
        key, _, value = (part.strip() for part in flag.partition("="))
        name, _, setting = key.partition(".")
        if not name or not value:
            raise league.BadInput(f"--gate {flag}: this is not NAME=VALUE. Write it like deflation=0.99.")
        before = overrides.get(name, {})
        if not isinstance(before, dict) or setting in before or (before and not setting):
            raise league.BadInput(
                f"--gate {flag}: {name} is already set. Give it once, or as {name}.SETTING=VALUE each time."
            )
        overrides[name] = before | {setting: value} if setting else value
    return overrides
