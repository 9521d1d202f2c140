"""Founds a league, writes its files and opens its first season. All that can be refused is checked first."""

import shlex
import shutil
import subprocess
import time
import tomllib
from collections.abc import Iterator
from datetime import date
from importlib.util import find_spec
from pathlib import Path

from league.config.keys import next_key_path
from league.config.markets import TradingDays
from league.config.paths import File
from league.config.season import resolve_season
from league.config.settings import SETTINGS
from league.config.toml import Document
from league.entrant.keygen import keygen
from league.errors import BadInput, Refused, Unavailable, install
from league.operator.asset_names import check_assets
from league.operator.boards import publish
from league.operator.init import init, invite
from league.operator.season_warnings import FIRST_UNDER_RULES_2, monthly_boards
from league.operator.seasons import open_season
from league.operator.site import show_news
from league.outcome import Outcome
from league.protocol.season import Rules
from league.protocol.values import as_datetime, listed, show_time
from league.starter import advice, files
from league.starter.plan import Names, Plan, make_plan
from league.store.access import open_writer
from league.store.folder import STORE
from ledger.disk import make_folder, write_atomic

_LIBRARIES = {"serve": "uvicorn", "drand": "py_arkworks_bls12381", "yahoo": "yfinance", "crypto": "ccxt"}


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
        rounds: How many. By default a year's worth, or half a year's for a club.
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
    _check_extras(plan)
    rules = _resolved(files.season_file(plan))
    _check(plan, rules, path, now)
    warnings = list(_try_sources(plan, rules, now))
    if plan.push and not plan.pushes_to_git:
        make_folder(Path(plan.push))
    league_id = str(init(path, origin=plan.url, invited=plan.kind == "solo").league_id)
    if plan.kind == "solo":
        invite(path, keygen(path / files.OWN_KEY, name="me").details["card"])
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
    with open_writer(path) as writer:
        warnings += show_news(writer, push=False)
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
        warnings=tuple(warnings),
        details={"link": link, "files": files.file_names(plan), "private": plan.private},
    )


def _check_extras(plan: Plan) -> None:
    needed = {each.extra for each in plan.sources if each.extra}
    if plan.kind == "contest":
        needed |= {"serve"} if plan.private else {"serve", "drand"}
    if absent := sorted(extra for extra in needed if not find_spec(_LIBRARIES[extra])):
        raise Unavailable(f"this league needs an extra. {install(','.join(absent))}.")


def _resolved(text: str) -> Rules:
    try:
        return resolve_season(Document(tomllib.loads(text), "the season"))
    except tomllib.TOMLDecodeError:
        raise BadInput("an asset or the season's name holds a control character. Type it again.") from None


def _check(plan: Plan, rules: Rules, path: Path, now: int) -> None:
    if not str(path.resolve()).isprintable():
        raise BadInput(
            "the folder's path holds a control character, which a timer could not run. Choose another."
        )
    # A club would push the whole history of a repository that was there before.
    own = {"solo": [files.OWN_KEY, str(next_key_path(Path(files.OWN_KEY)))], "club": [".git"]}.get(
        plan.kind, []
    )
    if taken := [name for name in (STORE, *files.file_names(plan), *own) if (path / name).exists()]:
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


def _try_sources(plan: Plan, rules: Rules, now: int) -> Iterator[str]:
    days = TradingDays.of(rules)
    assert days is not None
    markets = {asset: days.markets_of(place) for place, asset in enumerate(rules.assets)}
    for source in plan.sources:
        yield from check_assets(source, rules.assets, markets.__getitem__, "Add --market ASSET=CODE.", now)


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
        ["add", "--force", *tracked],
    )
    for words in commands:
        done = subprocess.run(["git", *words], cwd=path, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Unavailable(
                f"the league is in {path}, but `git {shlex.join(words)}` failed there: {done.stderr.strip()}"
            )
