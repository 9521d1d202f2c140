"""Founds a league, writes its files and opens its first season. All that can be refused is checked first."""

import shlex
import shutil
import subprocess
import time
import tomllib
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from league.config.paths import File
from league.config.season import resolve_season
from league.config.settings import SETTINGS
from league.config.toml import Document
from league.entrant.keygen import keygen
from league.errors import BadInput, Refused, Unavailable
from league.operator.boards import publish
from league.operator.init import init
from league.operator.season_warnings import FIRST_UNDER_RULES_2, monthly_boards
from league.operator.seasons import open_season
from league.outcome import Outcome
from league.protocol.season import Rules
from league.protocol.values import as_datetime, listed, show_time
from league.sources import Source, fetch_prices
from league.starter import advice, files
from league.starter.plan import Names, Plan, make_plan
from league.store.folder import STORE
from ledger.disk import make_folder, write_atomic

_RECENT, _PATIENCE = timedelta(days=14), 30


def new(
    kind: str,
    folder: File,
    *,
    url: str,
    assets: Names,
    source: Names,
    market: Names = (),
    private: bool | None = None,
    push: str | None = None,
    season: str | None = None,
    start: date | str | None = None,
    every: str | None = None,
    rounds: int | None = None,
    draft: bool = False,
) -> Outcome:
    """Found a league, write its season, settings, keys and timer or workflow, and open the season.

    It asks each source for recent prices, to catch a mistyped asset, and contacts nothing else. The settings
    name public timestamp authorities and drand relays, which `tick` will contact.

    Args:
        kind: "solo" for one person's record, "club" for a group on GitHub, or "contest" for a server.
        folder: The operator's folder. It must not hold a league yet.
        url: The address at which the league will be served.
        assets: Their names at the source, as a list or with commas.
        source: "ecb", "yahoo" or a crypto exchange such as "kraken". A second one checks the first.
        market: Where the assets trade, such as "XNYS", or "ASSET=XLON" for one. Only "yahoo" needs it.
        private: Keep prices and decisions encrypted. By default yes, unless the prices may be republished.
        push: A folder or a git repository that gets the public files. A club's follows from `url`.
        season: The season's name. By default, the kind and the year.
        start: The first round's day. By default tomorrow, or for a group the first Friday three days away.
        every: The length of a round, such as "1bd", "7d" or "1mo". By default a day alone, and else a week.
        rounds: How many. By default a year's, or half a year's for a club.
        draft: Write the files, but leave the season to be edited and then opened.

    Returns:
        An outcome with the `league_id`. Its `details` hold the `link` to share, and the `files`.

    Raises:
        BadInput: An answer is not valid, a source lacks an asset, or `folder` is a file.
        Refused: The folder holds a league, or one of the files, already.
        Unavailable: An extra is not installed, or the folder cannot be written.
    """
    path, now = Path(folder), int(time.time())
    plan = make_plan(
        kind,
        as_datetime(now).date(),
        url=url,
        assets=assets,
        source=source,
        market=market,
        private=private,
        push=push,
        season=season,
        start=start,
        every=every,
        rounds=rounds,
    )
    rules = _resolved(files.season_file(plan))
    _check(plan, rules, path, now)
    warnings = [each for one in plan.sources for each in _try_source(one, plan, now)]
    league_id = str(init(path, origin=plan.url).league_id)
    written = files.other_files(plan, rules, path, league_id)
    _write(path / files.SEASON, files.season_file(plan, monthly_boards(rules)))
    said = []
    if not draft:
        opened = open_season(path, path / files.SEASON)
        publish(path)
        said.append(opened.message)
        warnings += [each for each in opened.warnings if each != FIRST_UNDER_RULES_2]
    # Only now, since with settings each command would push.
    for name, text in written.items():
        _write(path / name, text)
    if plan.kind == "solo":
        keygen(path / files.OWN_KEY, name="me")
    if plan.kind == "club":
        _stage(plan, path)
    link, steps = written[files.LINK].strip(), advice.next_steps(plan, path, not draft)
    lines = [
        f"Founded a league in {path}, with {listed(files.file_names(plan), 9)}.",
        *said,
        *advice.notes(plan),
        "",
        "Next:",
        *(f"{number}. {step}" for number, step in enumerate(steps, 1)),
        "",
        f"Share this link, which holds the league's id: {link}",
    ]
    return Outcome(
        "\n".join(lines),
        league_id=league_id,
        season=plan.season,
        warnings=(*warnings, *advice.lacking_extras(plan)),
        details={"link": link, "files": files.file_names(plan), "private": plan.private},
    )


def _resolved(text: str) -> Rules:
    try:
        return resolve_season(Document(tomllib.loads(text), "the season"))
    except tomllib.TOMLDecodeError:
        raise BadInput("an asset or the season's name holds a control character. Type it again.") from None


def _check(plan: Plan, rules: Rules, path: Path, now: int) -> None:
    if taken := [name for name in (STORE, *files.file_names(plan)) if (path / name).exists()]:
        raise Refused(
            f"{path / taken[0]} exists already, and nothing was changed. Choose another folder. To add a "
            "season to a league, use `league open`."
        )
    if (deadline := rules.rounds[0].deadline) <= now:
        raise BadInput(f"the first deadline, {show_time(deadline)}, has passed. Give a later --start.")
    if float(rules.periods_per_year) > 366:
        raise BadInput(f'{plan.sources[0].name} gives daily prices. Give --every "1d" or longer.')
    if plan.kind == "club" and plan.repository and not shutil.which("git"):
        raise Unavailable("a club needs git. Install it, then try again.")


def _try_source(source: Source, plan: Plan, now: int) -> Iterator[str]:
    """A season's assets are fixed for good, so a typing mistake is worth one request."""
    today = as_datetime(now).date()
    try:
        table = fetch_prices(source, plan.assets, today - _RECENT, today, now=now, timeout=_PATIENCE)
    except Unavailable as error:
        yield f"The names of the assets could not be checked: {error}"
        return
    if unknown := [
        asset for asset, column in zip(plan.assets, table.close.T, strict=True) if not (column > 0).any()
    ]:
        raise BadInput(
            f"{source.name} has no price for {listed(unknown)} in the last {_RECENT.days} days, so nothing "
            "was written. Give each asset the name that it has there."
        )


def _write(path: Path, text: str) -> None:
    make_folder(path.parent)
    write_atomic(path, text.encode(), secret=path.match(SETTINGS))


def _stage(plan: Plan, path: Path) -> None:
    """The first push commits these with the log."""
    tracked = [".gitignore", *(name for name in files.file_names(plan) if name != SETTINGS)]
    commands = (
        ["init", "--quiet", "-b", "main"],
        ["config", "remote.origin.url", plan.push],
        ["config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"],
        ["add", *tracked],
    )
    for words in commands:
        done = subprocess.run(["git", *words], cwd=path, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Unavailable(
                f"the league is in {path}, but `git {shlex.join(words)}` failed there: {done.stderr.strip()}"
            )
