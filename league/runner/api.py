"""The runner's calls: `validate` reads code, and `run` runs it for a league."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict

from league.config.bundle import StrategySource, lone_name, read_bundle
from league.config.season import SeasonSource, read_season
from league.config.times import When
from league.config.validate import Validation, inspect_bundle
from league.errors import BadInput, Unavailable
from league.outcome import Outcome
from league.protocol.limits import HOST_FAULTS
from league.protocol.values import counted, listed
from league.reader.location import Location, address
from league.reader.selection import find_entry
from league.runner.asks import Ask
from league.runner.executors import open_executor
from league.runner.isolation import check_hidden, choose, require
from league.runner.libraries import NotInstalled
from league.runner.record import Recorded, due_runs, give_up_runs, run_and_record
from league.store.access import open_writer, writing_to

_NOTHING_DUE = "No run is due: code runs once it and the prices are revealed. Nothing changed."
_SPENT_AGAIN = (
    " Each try pays for its calls afresh, with a whole new spending limit, unless all use one --record file."
)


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
    return inspect_bundle(read_bundle(code), lone_name(code), None if season is None else read_season(season))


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
    install: bool = False,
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
        install: Download and install the libraries that entries pin. Without it, those entries wait.

    Returns:
        An outcome whose `details["runs"]` says which runs are done and which failed.

    Raises:
        BadInput: The folder is not an operator's, or an argument is not valid.
        Refused: There is no such season or entry, or the sandbox would show the folder to the code.
        Unavailable: The sandbox does not work, or a fault of the host left a run pending, or an entry's
            libraries were not installed. The runs that did end are recorded first.
    """
    if give_up:
        return _give_up(folder, season, [give_up] if isinstance(give_up, str) else give_up, at)
    if install and scheduler:
        raise BadInput("libraries are installed only on this machine, so --install rules out --scheduler.")
    recorded: list[Recorded] = []
    not_installed: Mapping[str, NotInstalled] = {}
    with open_writer(folder) as writer:
        with writer.reading():
            writer.now(at)
            with _offering_to_give_up():
                box, league_id = choose(sandbox, image, install), writer.state.league.id.hex()
            names = writer.state.league.seasons if season is None else [season]
            due = [each for name in names for each in due_runs(writer, name, box, ask)]
        last_tries = [each for each in due if unattended and each.is_last_try]
        due = [each for each in due if not (unattended and each.is_last_try)]
        if due:
            check_hidden(box, address(folder).where)
            jobs = sum(each.feed.rules.code.windows for each in due)
            with open_executor(workers, scheduler, jobs=jobs, in_process=ask is not None) as executor:
                # A sandbox that cannot work at all must not use up anyone's retries.
                with _offering_to_give_up():
                    executor.submit(require, box).result()
                recorded, not_installed = run_and_record(writer, due, executor, at)
    if pending := [each for each in recorded if each.status == "pending"]:
        raise Unavailable(
            f"{_tally(recorded)} The fault is the host's: for {pending[0].entry}, {pending[0].reason} "
            f"Run again once that is mended. After {HOST_FAULTS} such faults in a row, a run is given up."
            + (_SPENT_AGAIN if ask else "")
        )
    if not_installed:
        name, error = next(iter(not_installed.items()))
        said = [_tally(recorded)] if recorded else []
        said.append(f"The log has nothing yet for {listed(list(not_installed))}, and no try was used up.")
        said.append(f"For {name}, {error}")
        if unattended and not install:
            said.append("For `league tick`, set install = true under [tick].")
        raise Unavailable(" ".join(said))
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
    counts = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    return f"Recorded {counted(len(recorded), 'run')}: {counts}."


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
