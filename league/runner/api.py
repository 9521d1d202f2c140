"""The runner's calls: `validate` reads code, `backtest` tries it, and `run` runs it for a league."""

import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path
from typing import Any

from league.config.bundle import StrategySource, read_bundle
from league.config.names import split_names
from league.config.program import Manifest, Program, program_of
from league.config.season import SeasonSource, read_season
from league.config.times import When
from league.config.toml import read_toml, texts
from league.config.validate import Validation, inspect_bundle
from league.errors import BadInput, EntrantFault, Refused, Unavailable, suggest
from league.outcome import Outcome
from league.protocol.bundle import Bundle
from league.protocol.limits import HOST_FAULTS
from league.protocol.values import counted
from league.reader.location import Location, address
from league.reader.selection import find_entry
from league.runner.asks import Ask
from league.runner.backtest import make_backtester
from league.runner.downloads import Day, check_origin, download, span_of
from league.runner.executors import open_executor
from league.runner.isolation import choose, require
from league.runner.leaks import Scanner
from league.runner.record import Recorded, due_runs, give_up_runs, run_and_record
from league.runner.sandbox.bare import Bare
from league.runner.sandbox.base import Sandbox
from league.store.access import open_writer, writing_to
from league.tables.types import UNANSWERED, PriceTable, Reading
from league.views.board import Board

Code = StrategySource | Sequence[StrategySource] | Mapping[str, StrategySource]

_NOTHING_DUE = "No run is due: code runs once it and the prices are revealed. Nothing changed."


def validate(code: StrategySource, *, season: SeasonSource | None = None) -> Validation:
    """Read a strategy without running it, and say what looks wrong. This is advice, and no safeguard.

    Args:
        code: The strategy's file or folder.
        season: A season file or mapping, to check that it gives the warm-up that the code asks for.

    Returns:
        The findings. The result is false if one of them would stop the code from starting.

    Raises:
        BadInput: The file or folder cannot be read or is too large, or the season is not valid.
    """
    return inspect_bundle(
        read_bundle(code), _lone_name(code), None if season is None else read_season(season)
    )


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
        if lone := _lone_name(sources[name]):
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


def run(
    folder: Location,
    *,
    season: str | None = None,
    at: When | None = None,
    sandbox: str | None = None,
    image: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    ask: Ask | None = None,
    unattended: bool = False,
    give_up: str | Sequence[str] = (),
) -> Outcome:
    """Run all revealed code through the last released round, and record its decisions. It resumes.

    Args:
        folder: The operator's folder.
        season: Only this season.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.
        sandbox: "bubblewrap", "docker" or "podman". By default bubblewrap, or docker if there is an `image`.
        image: A container image with python3, pinned as `NAME@sha256:DIGEST`.
        workers: The number of runs at once. By default, one for each core.
        scheduler: The address of a Dask cluster to send runs to.
        ask: What answers the code's requests to models in held-out seasons, from `model_host`.
        unattended: Skip a run that the host's faults have left with one try, so that a timer cannot spend it.
        give_up: Run nothing, and record that these entries will never be run. It needs no sandbox, and cannot
            be undone. The log blames the host, unless the bundle itself shows that it cannot start.

    Returns:
        An outcome whose `details["runs"]` says which runs are done and which failed.

    Raises:
        BadInput: The folder is not an operator's, or an argument is not valid.
        Refused: There is no such season or entry, or the sandbox would show the folder to the code.
        Unavailable: The sandbox does not work, or a fault of the host left a run pending. The runs that did
            end are recorded first.
    """
    if give_up:
        return _give_up(folder, season, [give_up] if isinstance(give_up, str) else give_up, at)
    with open_writer(folder) as writer:
        with writer.reading():
            writer.now(at)
            with _offering_to_give_up():
                box, league_id = choose(sandbox, image), writer.state.league.id.hex()
            names = writer.state.league.seasons if season is None else [season]
            due = [each for name in names for each in due_runs(writer, name, box, ask)]
        last_tries = [each for each in due if unattended and each.is_last_try]
        due, recorded = [each for each in due if not (unattended and each.is_last_try)], []
        if due:
            check_hidden(box, address(folder).where)
            jobs = sum(each.feed.rules.code.windows for each in due)
            with open_executor(workers, scheduler, jobs=jobs, in_process=ask is not None) as executor:
                # A sandbox that cannot work at all must not use up anyone's retries.
                with _offering_to_give_up():
                    executor.submit(require, box).result()
                recorded = run_and_record(writer, due, executor, at)
    if pending := [each for each in recorded if each.status == "pending"]:
        raise Unavailable(
            f"{_tally(recorded)} The fault is the host's: for {pending[0].entry}, {pending[0].reason} "
            f"Run again once that is mended. After {HOST_FAULTS} such faults in a row, a run is given up."
        )
    idle = "Nothing was run." if last_tries else _NOTHING_DUE
    warnings = [line for each in recorded for line in _warnings(each)] + [
        f"{each.entry.name} has one try left after the host's faults. Mend them, then use `league run`"
        for each in last_tries
    ]
    return _outcome(recorded, idle, league_id, season, warnings)


@contextmanager
def _offering_to_give_up() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        raise Unavailable(f"{error} If no sandbox can be had, use `league run --give-up ENTRY`.") from None


def _give_up(folder: Location, season: str | None, names: Sequence[str], at: When | None) -> Outcome:
    with writing_to(folder, at) as (writer, now):
        entries = [find_entry(writer.state, season, name) for name in dict.fromkeys(names)]
        recorded = [each for entry in entries for each in give_up_runs(writer, entry, now)]
        league_id = writer.state.league.id.hex()
    ended = {each.entry for each in recorded}
    warnings = [line for each in recorded for line in _warnings(each)]
    warnings += [f"{each.name} has no run that is due" for each in entries if each.name not in ended]
    return _outcome(recorded, "Nothing was given up.", league_id, season, warnings)


def _outcome(
    recorded: Sequence[Recorded], idle: str, league_id: str, season: str | None, warnings: Sequence[str]
) -> Outcome:
    return Outcome(
        f"{_tally(recorded)} `league publish` scores them." if recorded else idle,
        changed=bool(recorded),
        league_id=league_id,
        season=season,
        index=recorded[-1].index if recorded else None,
        warnings=tuple(dict.fromkeys(warnings)),
        details={"runs": [asdict(each) for each in recorded]},
    )


def _tally(recorded: Sequence[Recorded]) -> str:
    statuses = Counter(each.status for each in recorded)
    listed = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    return f"Recorded {counted(len(recorded), 'run')}: {listed}."


def _warnings(run: Recorded) -> list[str]:
    warnings = [f"{run.entry}: {warning}" for warning in run.warnings]
    if run.status == "failed":
        warnings.insert(0, f"{run.entry} failed in round {run.through + 1}: {run.reason}")
    if run.status == "given up":
        warnings.append(
            f"{run.entry} will never be run, and the log says that the fault is the host's. Verifiers "
            f"confirm no result of {run.season}, unless they accept a ruling that disqualifies {run.entry}"
        )
    return warnings


def check_hidden(sandbox: Sandbox, *given: object) -> None:
    """Each is a source, or a list of them."""
    sources = [source for each in given for source in (each if isinstance(each, list | tuple) else [each])]
    for path in (Path(each) for each in sources if isinstance(each, str | os.PathLike)):
        if sandbox.shows(path):
            raise Refused(
                f"{path} lies among the libraries that the sandbox shows to code. Move it elsewhere."
            )


def _lone_name(source: StrategySource) -> str | None:
    """What a lone file is called on disk. In its bundle it is `strategy`."""
    lone = not isinstance(source, Bundle) and os.path.isfile(source)  # noqa: PTH113
    return Path(str(source)).name if lone else None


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
