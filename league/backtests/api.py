"""`backtest`: try strategies on past prices, and score them as a season would."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from league.backtests.backtester import make_backtester
from league.config.bundle import StrategySource, lone_name, read_bundle
from league.config.names import split_names
from league.config.program import Manifest, Program, program_of
from league.config.season import SeasonSource
from league.config.toml import read_toml, texts
from league.errors import BadInput, EntrantFault, suggest
from league.protocol.bundle import Bundle
from league.runner.asks import Ask
from league.runner.downloads import Day, check_origin, download, span_of
from league.runner.executors import open_executor
from league.runner.isolation import check_hidden, choose
from league.runner.leaks import Scanner
from league.runner.sandbox.bare import Bare
from league.tables.types import UNANSWERED, PriceTable, Reading
from league.views.board import Board

Code = StrategySource | Sequence[StrategySource] | Mapping[str, StrategySource]


def backtest(
    code: Code,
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
    **settings: Any,
) -> Board:
    """Play strategies against prices, with no league, and score them as a season would.

    Args:
        code: A file or folder, a list of them, or a mapping from names to them. With `unsandboxed`, also an
            agent's URL or a command line.
        prices: One or more files, `NAME=FILE` for a file of one asset, or a DataFrame.
        source: Download daily prices instead, through the cache: "ecb", "yahoo" or a crypto exchange.
        assets: The assets to trade, as a list or as "A,B". By default the season's, or all in `prices`.
        start: The first day to download, as a date or ISO 8601 text. By default 700 days before `end`.
        end: The last day to download. By default, the latest that has ended in every time zone.
        warmup: The bars seen up to the first decision. By default 60, or half of the bars if that is fewer.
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
        **settings: Further keys of a season file, from any table: `every=5`, `mask=True`, `preset="m6"`.

    Returns:
        A board with a row for each strategy. One that fails has a row that says why, and is no error.

    Raises:
        BadInput: The code or the prices cannot be read, the source lacks an asset, or an argument is not
            valid.
        Refused: The prices lie where the sandbox would show them to the code.
        Unavailable: The source, the sandbox or a worker failed.
    """
    if trials < 0:
        raise BadInput(f"--trials must be 0 or more, not {trials}.")
    if unsandboxed and (sandbox or image):
        raise BadInput("--unsandboxed goes with neither --sandbox nor --image. Choose one.")
    check_origin(prices, source, start, end)
    sources = _named(code)
    programs = {name: _program(each, unsandboxed) for name, each in sources.items()}
    manifests = {name: _manifest(program) for name, program in programs.items()}
    if ask is None and (asking := [name for name, manifest in manifests.items() if manifest.asks]):
        raise BadInput(f"{asking[0]} needs a model to answer its requests. Give a rate card with --models.")
    if isinstance(assets, str):
        assets = split_names(assets)
    prices = _downloaded(source, assets, season, span_of(start, end)) if prices is None else prices
    settings |= {"assets": assets, "warmup": warmup, "lag": lag, "fee_bps": fee_bps}
    if season is None and settings.get("history") is None:
        settings["history"] = max(each.warmup or 0 for each in manifests.values()) or None
    backtester = make_backtester(
        prices, season=season, reading=reading, side=side, stress=stress, seed=seed, **settings
    )
    box = Bare() if unsandboxed else choose(sandbox, image)
    if not unsandboxed:
        check_hidden(box, prices, side)
    jobs = len(programs) * backtester.feed.rules.code.seeds * backtester.feed.rules.code.windows
    with open_executor(workers, scheduler, jobs=jobs, in_process=ask is not None) as executor:
        outcomes = backtester.play(programs, box, executor, ask)
    scanner = Scanner(backtester.feed)
    for name, runs in outcomes.items():
        runs[0].notes += scanner.in_run(programs[name].files, runs[0])
        if lone := lone_name(sources[name]):
            for each in runs:
                each.reason = each.reason.replace("strategy.py line ", f"{lone} line ", 1)
    board = backtester.score(outcomes, trials)
    bare = "The code ran without a sandbox, so it could have read the prices."
    return replace(board, notes=(*board.notes, bare)) if unsandboxed else board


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


def _manifest(program: Program | Bundle) -> Manifest:
    try:
        return (program_of(program) if isinstance(program, Bundle) else program).manifest
    except EntrantFault:
        return Manifest()  # Its row will say what is wrong.


def _named(code: Code) -> dict[str, StrategySource]:
    if isinstance(code, Mapping):
        return dict(code)
    named: dict[str, StrategySource] = {}
    for source in [code] if isinstance(code, str | os.PathLike | Bundle) else code:
        name = base = _name(source)
        copies = 1
        while name in named:
            copies += 1
            name = f"{base}-{copies}"
        named[name] = source
    if not named:
        raise BadInput("no code was given. Name at least one file or folder.")
    return named


def _name(source: StrategySource) -> str:
    if isinstance(source, Bundle):
        return "strategy"
    if not os.path.exists(source):  # noqa: PTH110 (a long command line makes Path.exists raise)
        return "agent"
    path = Path(source).resolve()
    return path.name if path.is_dir() else path.stem


def _program(source: StrategySource, unsandboxed: bool) -> Program | Bundle:
    if not isinstance(source, str) or os.path.exists(source):  # noqa: PTH110
        return read_bundle(source)
    is_url = re.match(r"https?://", source, re.IGNORECASE)
    try:
        words = shlex.split(source, posix=os.name != "nt")
    except ValueError:
        words = []
    if not is_url and not (words and shutil.which(words[0])):
        return read_bundle(source)
    if not unsandboxed:
        what = "an agent at a URL" if is_url else "a command"
        raise BadInput(f'"{source}" is {what}, which no sandbox holds. If you trust it, give --unsandboxed.')
    return (
        Program("agent", url=source)
        if is_url
        else Program("agent", command=tuple(words), folder=str(Path.cwd()))
    )
