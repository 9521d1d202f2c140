"""`backtest`: try strategies on past prices, and score them as a season would."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from league.backtests.backtester import backtester_on, read_market, season_values
from league.backtests.baselines import BASELINES, baseline_weights
from league.backtests.classes import PackedClass, program_of_class
from league.backtests.dated_weights import SUPPLIED, read_dated_weights, split_reading
from league.backtests.downloads import Day, check_origin, download, span_of
from league.backtests.report import report
from league.backtests.result import Backtest
from league.backtests.row_bars import Stamps
from league.backtests.sources import is_table, named_sources, read_program
from league.config.bundle import lone_name
from league.config.names import split_names
from league.config.program import Program, program_of
from league.config.season import SeasonSource
from league.config.toml import read_toml, texts
from league.errors import BadInput, EntrantFault, suggest
from league.protocol.bundle import Bundle
from league.runner.asks import Ask
from league.runner.driver import Outcome
from league.runner.executors import open_executor
from league.runner.isolation import check_hidden, choose
from league.runner.leaks import Scanner
from league.runner.price_feed import PriceFeed
from league.runner.sandbox.bare import Bare
from league.tables.types import UNANSWERED, PriceTable, Reading


def backtest(
    code: object,
    prices: object = None,
    *,
    source: str | None = None,
    assets: str | Sequence[str] | None = None,
    start: Day | None = None,
    end: Day | None = None,
    warmup: int | None = None,
    lag: int | None = None,
    fee_bps: float | None = None,
    trials: int = 0,
    season: SeasonSource | None = None,
    reading: Reading = UNANSWERED,
    side: str | os.PathLike[str] | None = None,
    stress: str | None = None,
    seed: int = 0,
    sandbox: str | None = None,
    image: str | None = None,
    unsandboxed: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    ask: Ask | None = None,
    baselines: bool = False,
    diagnostics: bool = False,
    install: bool = False,
    weight_stamps: Stamps | None = None,
    **settings: Any,
) -> Backtest:
    """Play strategies against prices, with no league, and score them as a season would.

    Args:
        code: A strategy, a list of them, or a mapping from names to them. Each is a file or folder of code,
            a class, or a table of weights by date as a file or a DataFrame. With `unsandboxed`, it may also
            be an agent's URL or a command line.
        prices: One or more files, `NAME=FILE` for a file of one asset, or a DataFrame.
        source: Download daily prices instead, through the cache: "ecb", "yahoo" or a crypto exchange.
        assets: The assets to trade, as a list or as "A,B". By default the season's, or all in `prices`.
        start: The first day to download, as a date or ISO 8601 text. By default 700 days before `end`.
        end: The last day to download. By default, the latest that has ended in every time zone.
        warmup: The bars seen up to the first decision. By default 60, or half of the bars if that is fewer.
            Where every strategy is a table, the earliest row of any is the first decision.
        lag: The bars from the last one seen to the trade. By default 1.
        fee_bps: The fee on the value traded, in basis points.
        trials: How many other strategies you tried.
        season: A season file or mapping to take the rules from. The other arguments override it.
        reading: Answers to what a file leaves open, such as the order of its dates.
        side: A file of news and fundamentals, as JSON lines.
        stress: A shock to lay over the prices: "crash" or "whipsaw".
        seed: The seed that draws the shock and the mask.
        sandbox: "bubblewrap", "docker" or "podman". By default bubblewrap, or docker if there is an `image`.
        image: A container image with python3, pinned as `NAME@sha256:DIGEST`.
        unsandboxed: Use no sandbox. Only for code that you trust.
        workers: The number of runs at once. By default, one for each core.
        scheduler: The address of a Dask cluster to send runs to.
        ask: What answers the code's requests to models, from `model_host`.
        baselines: Add rows for buy-and-hold, momentum and five coin-tossers.
        diagnostics: Add statistics that decide nothing.
        install: Download and install the libraries that the code pins.
        weight_stamps: "open" if a row of weights is labelled by the start of a period whose prices it uses,
            or "close" if it uses nothing after its own date or time.
        **settings: Further keys of a season file, from any table: `every=5`, `mask=True`, `preset="m6"`.

    Returns:
        A board with a row for each strategy, and tables of returns, weights, turnover and costs by bar. A
        strategy that fails has a row that says why, and is no error.

    Raises:
        BadInput: The code or the prices cannot be read, the source lacks an asset, or an argument is not
            valid.
        Refused: The prices lie where the sandbox would show them to the code.
        Unavailable: The source, the sandbox or a worker failed.
    """
    _check_arguments(trials, unsandboxed and bool(sandbox or image), weight_stamps)
    check_origin(prices, source, start, end)
    sources = named_sources(code)
    programs = _programs(sources, unsandboxed, image, ask)
    assets = split_names(assets) if isinstance(assets, str) else assets
    prices = _downloaded(source, assets, season, span_of(start, end)) if prices is None else prices
    of_prices, of_weights = split_reading(reading)
    given = season_values(season)
    market, aliases = read_market(prices, given, of_prices, assets), given.get("aliases", {})
    tables = {
        name: read_dated_weights(each, name, market, aliases, of_weights, weight_stamps)
        for name, each in sources.items()
        if name not in programs
    }
    if tables and stress:
        raise BadInput("a table of weights cannot react to --stress, as code can. Leave one of them out.")
    if warmup is None and not programs:
        warmup = min(int(each.bars[0]) for each in tables.values()) + 1
    settings |= {"assets": assets, "warmup": warmup, "lag": lag, "fee_bps": fee_bps}
    if season is None and settings.get("history") is None:
        settings["history"] = (
            max([0, *(_program(each).manifest.warmup or 0 for each in programs.values())]) or None
        )
    backtester = backtester_on(market, given, side=side, stress=stress, seed=seed, **settings)
    notes = [note for table in tables.values() for note in table.notes] + ([SUPPLIED] if tables else [])
    outcomes = {}
    if programs:
        box = Bare(install=install) if unsandboxed else choose(sandbox, image, install)
        if unsandboxed:
            notes.append("The code ran without a sandbox, so it could have read the prices.")
        else:
            check_hidden(box, prices, side)
        jobs = len(programs) * backtester.feed.rules.code.seeds * backtester.feed.rules.code.windows
        with open_executor(workers, scheduler, jobs=jobs, in_process=ask is not None) as executor:
            outcomes = backtester.play(programs, box, executor, ask)
        _annotate(outcomes, sources, programs, backtester.feed)
    added = baseline_weights(backtester.feed, seed, taken=sources) if baselines else {}
    outcomes |= {name: backtester.follow(table) for name, table in (tables | added).items()}
    return report(
        backtester,
        market,
        {name: outcomes[name] for name in (*sources, *added)},
        trials=trials,
        supplied=tables,
        baselines=added,
        notes=[*notes, BASELINES] if baselines else notes,
        diagnostics=diagnostics,
    )


def _check_arguments(trials: int, has_two_sandboxes: bool, weight_stamps: object) -> None:
    if trials < 0:
        raise BadInput(f"--trials must be 0 or more, not {trials}.")
    if has_two_sandboxes:
        raise BadInput("--unsandboxed goes with neither --sandbox nor --image. Choose one.")
    if weight_stamps not in (None, "open", "close"):
        raise BadInput(f'weight_stamps is {weight_stamps!r:.40}. Give "open" or "close".')


def _programs(
    sources: Mapping[str, Any], unsandboxed: bool, image: str | None, ask: Ask | None
) -> dict[str, Program | Bundle]:
    programs: dict[str, Program | Bundle] = {}
    for name, each in sources.items():
        if callable(each):
            if image:
                raise BadInput(f"{name} is a class, which needs this Python. Put it in a file for --image.")
            programs[name] = program_of_class(each, name)
        elif not is_table(each):
            programs[name] = read_program(each, unsandboxed)
            if ask is None and _program(programs[name]).manifest.asks:
                raise BadInput(
                    f"{name} needs a model to answer its requests. Give a rate card with --models."
                )
    return programs


def _annotate(
    outcomes: Mapping[str, Sequence[Outcome]],
    sources: Mapping[str, Any],
    programs: Mapping[str, Program | Bundle],
    feed: PriceFeed,
) -> None:
    """Warn of code that may hold the prices, and name a lone file as its author does."""
    scanner, rules = Scanner(feed), feed.rules
    has_other_fills = "open" in feed.columns and (rules.code.lag, rules.fill) != (0, "open")
    for name, runs in outcomes.items():
        if isinstance(program := programs[name], PackedClass):
            runs[0].notes += program.warnings(len(feed.times))
        elif lone := lone_name(sources[name]):
            for run in runs:
                run.reason = run.reason.replace("strategy.py line ", f"{lone} line ", 1)
        if has_other_fills and _program(program).kind == "backtrader":
            runs[0].notes.append("Backtrader fills at the next open. To match it, give --lag 0 --fill open")
        runs[0].notes += scanner.in_run(program.files, runs[0])


def _downloaded(
    source: str | None, assets: Sequence[str] | None, season: SeasonSource | None, span: tuple[date, date]
) -> PriceTable:
    if source is None:
        raise BadInput("no prices were given. Give --prices, or --source to download them.")
    values = season if isinstance(season, Mapping) else read_toml(Path(season)).values if season else {}
    listed = texts(values.get("assets", []))
    if listed and (others := [each for each in assets or () if each not in listed]):
        raise BadInput(f'--assets has "{others[0]}", which the season lacks. {suggest(others[0], listed)}')
    if not (assets or listed):
        raise BadInput("--source needs to know what to download. Give --assets, or --season with its assets.")
    return download(source, assets or listed, *span)


def _program(given: Program | Bundle) -> Program:
    try:
        return program_of(given) if isinstance(given, Bundle) else given
    except EntrantFault:
        return Program("class")  # Its row will say what is wrong.
