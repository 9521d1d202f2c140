"""The lab's calls: `search` evolves a strategy, and `generate` has a model write some."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from league.backtests.backtester import Backtester, make_backtester
from league.backtests.downloads import Day, check_origin
from league.config.bundle import StrategySource, read_bundle
from league.config.paths import File
from league.config.season import SeasonSource
from league.errors import BadInput
from league.lab.chat import PATIENCE_SECONDS
from league.lab.evolvers import Evolver, LiteralEvolver, ModelEvolver, literals
from league.lab.generating import MOST_TURNS, Generated, TaskRunner
from league.lab.journal import open_journal
from league.lab.recording import open_recording, role_model
from league.lab.searching import Search, Searched, evolving_file
from league.lab.tasks import download_markets, market_for, read_markets, read_tasks
from league.progress import tracked
from league.protocol.limits import MAX_ENTRIES
from league.runner.executors import open_executor
from league.runner.isolation import check_hidden, choose, require
from league.tables.prices import read_prices
from league.tables.season_prices import rows_of
from league.tables.types import UNANSWERED, PriceTable, Reading


def search(
    program: StrategySource,
    prices: object,
    *,
    budget: int,
    seed: int = 0,
    evolver: Evolver | str = "literals",
    holdout: float = 0.25,
    journal: File | None = None,
    season: SeasonSource | None = None,
    reading: Reading = UNANSWERED,
    max_tokens: int | None = None,
    patience: float = PATIENCE_SECONDS,
    record: File | None = None,
    replay: File | None = None,
    sandbox: str | None = None,
    image: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    install: bool = False,
    **settings: Any,
) -> Searched:
    """Evolve a program, and judge the best against every trial in the journal. The same call again resumes.

    Args:
        program: A strategy's file or folder, with evolve blocks. It is the first trial.
        prices: One or more files, `NAME=FILE` for a file of one asset, or a DataFrame.
        budget: Exactly how many trials to make.
        seed: The same seed gives the same search.
        evolver: "literals" to change numbers, "model" to ask the `GENERATOR_` model, or your own `Evolver`.
        holdout: The share of the bars, at the end, that is kept from the search.
        journal: The folder where trials are counted. By default `LEAGUE_JOURNAL`, or one in your home folder.
        season: A season file or mapping to take the rules from.
        reading: Answers to what a file leaves open, such as the order of its dates.
        max_tokens: The longest reply of a model. By default 4,096.
        patience: How many seconds to wait for a model's reply.
        record: A file in which to keep calls to models, and from which to reuse them.
        replay: A recording to answer from, with no network.
        sandbox: "bubblewrap", "docker" or "podman". By default bubblewrap, or docker if there is an `image`.
        image: A container image with python3, pinned as `NAME@sha256:DIGEST`.
        workers: The number of runs at once. By default, one for each core.
        scheduler: The address of a Dask cluster to send runs to.
        install: Download and install the libraries that the code pins.
        **settings: Keys of a season file, as in `backtest`.

    Returns:
        The board of the candidates, and the best one's result on the holdout.

    Raises:
        BadInput: The program or the prices cannot be used, or an argument is not valid.
        Refused: This search is running elsewhere, the program itself fails, or the recording does not
            fit.
        Unavailable: The sandbox, a worker or the model's endpoint failed.
    """
    if not 1 <= budget <= MAX_ENTRIES:
        raise BadInput(f"--budget must be from 1 to {MAX_ENTRIES:,}, not {budget:,}.")
    if isinstance(evolver, str) and evolver not in ("literals", "model"):
        raise BadInput(f'--evolver must be literals or model, not "{evolver}".')
    if (record or replay) and evolver != "model":
        raise BadInput("--record and --replay are for a model's calls. Give --evolver model too.")
    bundle, place = read_bundle(program), str(program) if isinstance(program, str | Path) else "the seed"
    main, source = evolving_file(bundle, place)
    if evolver == "literals" and not any(literals(source)):
        raise BadInput(f"{place}: its evolve blocks hold no number. Add one, or give --evolver model.")
    inner, outer = _split(read_prices(prices, reading), holdout, {"season": season, **settings})
    box = choose(sandbox, image, install)
    check_hidden(box, prices)
    with open_recording(record, replay) as recording, open_executor(workers, scheduler) as executor:
        if evolver == "model":
            evolver = ModelEvolver(role_model("GENERATOR", recording, max_tokens, patience))
        chosen = LiteralEvolver() if isinstance(evolver, str) else evolver
        executor.submit(require, box).result()
        with open_journal(journal) as opened:
            found = Search(bundle, main, inner, outer, chosen, seed, opened, box, executor).run(budget)
    return (
        replace(found, warnings=tuple(chosen.model.warnings)) if isinstance(chosen, ModelEvolver) else found
    )


def _split(table: PriceTable, holdout: float, settings: dict[str, Any]) -> tuple[Backtester, Backtester]:
    bars = len(table.times)
    if not 0 < holdout < 1:
        raise BadInput(f"--holdout is a share of the bars, between 0 and 1, not {holdout:g}.")
    if not 2 <= (kept := round(bars * holdout)) <= bars - 2:
        raise BadInput(f"{bars:,} bars are too few for --holdout {holdout:g}. Give more prices.")
    inner = make_backtester(rows_of(table, 0, bars - kept), **settings)
    rules = inner.feed.rules
    warmup = len(inner.feed.times) - rules.code.lag
    outer: dict[str, Any] = {**settings, "warmup": warmup, "periods_per_year": rules.periods_per_year}
    return inner, make_backtester(table, **outer)


def generate(
    tasks: File,
    prices: object = None,
    *,
    source: str | None = None,
    start: Day | None = None,
    end: Day | None = None,
    turns: int = 1,
    limit: int | None = None,
    judge: bool | None = None,
    reading: Reading = UNANSWERED,
    max_tokens: int | None = None,
    patience: float = PATIENCE_SECONDS,
    record: File | None = None,
    replay: File | None = None,
    sandbox: str | None = None,
    image: str | None = None,
) -> Generated:
    """Have a model write a Backtrader strategy for each task, and count how many pass each stage.

    The environment's `GENERATOR_` and `JUDGE_` variables name the models.

    Args:
        tasks: A JSON file in QuantCode-Bench's format.
        prices: One or more files, `SYMBOL=FILE`, or a DataFrame. By default, made-up prices.
        source: Download each task's symbol instead, through the cache: "ecb", "yahoo" or a crypto exchange.
        start: The first day to download, for a task that gives none. By default 700 days before the last.
        end: The last day, for a task that gives none. By default, the latest that has ended everywhere.
        turns: The most attempts at a task, up to 10.
        limit: Only the first so many tasks.
        judge: Ask a model whether the code fits its task. By default yes, unless `JUDGE_ENABLED` is false.
        reading: Answers to what a file leaves open, such as the order of its dates.
        max_tokens: The longest reply of a model. By default 4,096.
        patience: How many seconds to wait for a model's reply.
        record: A file in which to keep calls to models, and from which to reuse them.
        replay: A recording to answer from, with no network.
        sandbox: "bubblewrap", "docker" or "podman". By default bubblewrap, or docker if there is an `image`.
        image: A container image with python3, pinned as `NAME@sha256:DIGEST`.

    Returns:
        Each task's attempts, and the rates. The result is false if the endpoint failed on any task.

    Raises:
        BadInput: The tasks or the prices cannot be read, the source lacks a symbol, no model is named, or
            an argument is not valid.
        Refused: The recording does not fit these calls.
        Unavailable: The source or the sandbox failed, or the model's endpoint failed before its first reply.
    """
    if not 1 <= turns <= MOST_TURNS:
        raise BadInput(f"--turns must be from 1 to {MOST_TURNS}, not {turns}.")
    if limit is not None and limit < 1:
        raise BadInput(f"--limit must be at least 1, not {limit}.")
    check_origin(prices, source, start, end)
    chosen, markets = read_tasks(Path(tasks))[:limit], read_markets(prices, reading)
    downloaded = {} if source is None else download_markets(chosen, source, start, end)
    if judge is None:
        judge = os.environ.get("JUDGE_ENABLED", "").lower() not in ("false", "0", "no")
    with open_recording(record, replay) as recording, open_executor(1) as executor:
        writer = role_model("GENERATOR", recording, max_tokens, patience)
        judge_model = role_model("JUDGE", recording, max_tokens, patience) if judge else None
        require(box := choose(sandbox, image))
        runner = TaskRunner(writer, judge_model, turns, box, executor)
        results = []
        for task in tracked(chosen, len(chosen), "Generating"):
            market = downloaded.get(task.id) or market_for(task, markets)
            results.append(runner.work_on(task, make_backtester(market, warmup=1, lag=0, fee_bps=10)))
    return runner.report(results)
