"""Gets a season's prices from the operator's own command, which `[prices]` in the settings names."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from league.config.settings import read_price_settings
from league.config.times import DAY, When
from league.errors import BadInput, Unavailable
from league.operator.holds import release_undoubted
from league.operator.price_doubts import doubts_about, is_cut_off
from league.operator.release_builder import RISK_BARS
from league.outcome import Outcome
from league.protocol.season import Rules
from league.protocol.state import Release, Season
from league.protocol.values import as_datetime, show_time
from league.store.hooks import Hook, run_hook
from league.store.writer import Writer
from league.tables.renames import read_renamed
from league.tables.season_prices import for_season, instants_of, until
from league.tables.types import Reading

PATIENCE = 5 * DAY
"""Markets shut for a long weekend at most. A bar that is later than this shows that the feed is broken."""

WAIT = 30 * 60
"""Free feeds run up to 20 minutes late, and until then show the last trade in place of the close."""

_MARGIN = 7 * DAY


class PriceCommand(NamedTuple):
    command: Hook
    reading: Reading
    wait: int | None
    hold: int


def read_price_command(folder: Path, season: str, seasons: Collection[str]) -> PriceCommand | None:
    answers = dict(read_price_settings(folder, season, seasons))
    command = Hook("the price command", answers.pop("command"), answers.pop("timeout"))
    wait, hold = answers.pop("wait"), answers.pop("hold")
    return PriceCommand(command, Reading(**answers), wait, hold) if command.words else None


def release_from(
    writer: Writer, source: PriceCommand, season: Season, rules: Rules, now: int, at: When | None, waived: int
) -> Outcome:
    """The command prints one table, or writes files into the folder that `LEAGUE_OUT` names.

    Under rules 2, it may also write side data to the file that `LEAGUE_SIDE` names.
    """
    with writer.reading():
        usual = 0 if writer.state.league.rehearsal else WAIT
    wait, end = usual if source.wait is None else source.wait, rules.rounds[season.released].end
    if now < end + wait:
        return Outcome(f"Waiting until {show_time(end + wait)}, for the closes to settle.", changed=False)
    with TemporaryDirectory(prefix="league-") as scratch:
        out, printed, side = (Path(scratch) / name for name in ("out", "output", "side.jsonl"))
        takes_side = rules.version > 1 and not rules.private
        places = {"LEAGUE_OUT": str(out)} | ({"LEAGUE_SIDE": str(side)} if takes_side else {})
        out.mkdir()
        output = run_hook(source.command, writer.folder, _wanted(season, rules, now) | places)
        files = sorted(out.iterdir())
        if not files and not output.strip():
            raise Unavailable("the price command printed nothing, and wrote no file in LEAGUE_OUT.")
        if not files:
            # A table of one asset takes its name from the file.
            files = [printed.with_name(rules.assets[0]) if _is_one_plain_asset(rules) else printed]
            files[0].write_bytes(output)
        try:
            whole = for_season(read_renamed(files, season, rules, source.reading), rules)
            times = instants_of(table := until(whole, now - wait))
            if not times or times[-1] < end:
                return _not_yet(season, rules, now)
            cut_at = instants_of(whole)[-1] if is_cut_off(files) else None
            with writer.reading():
                previous = writer.opened(season.name).state.get(Release, season.name, season.released)
            doubts = doubts_about(table, season, rules, previous, cut_at)
            outcome = release_undoubted(
                writer, season, table, doubts, source.hold, waived, at, side if side.exists() else None
            )
        except BadInput as error:
            raise BadInput(f"the price command's output will not do: {_without(out, str(error))}") from None
    return replace(outcome, warnings=tuple(_without(out, each) for each in outcome.warnings))


def _without(out: Path, text: str) -> str:
    """The temporary folder is gone by the time that anyone reads of it."""
    return text.replace(f"{out}/", "").replace(f"{out.parent}/", "")


def _is_one_plain_asset(rules: Rules) -> bool:
    return len(rules.assets) == 1 and rules.assets[0].replace("-", "").isalnum() and rules.assets[0] != "out"


def _wanted(season: Season, rules: Rules, now: int) -> dict[str, str]:
    """The span reaches back to the bar that the next round starts on, and at first to the history too."""
    bars = 0 if season.released else max(RISK_BARS, rules.code.longest_warmup)
    history = int(1.25 * bars * 365 * DAY / float(rules.periods_per_year))
    start = max(rules.rounds[season.released].start - history - _MARGIN, 0)
    # Under rules 2, an asset that is retired with no last price is cashed at its real one.
    live = {place for place, named in season.retired if rules.version > 1 and named > season.released + 1}
    retired = dict(season.retired).keys() - (live - dict(season.last_prices).keys())
    return {
        "LEAGUE_SEASON": season.name,
        "LEAGUE_ASSETS": ",".join(asset for place, asset in enumerate(rules.assets) if place not in retired),
        "LEAGUE_FROM": as_datetime(start).date().isoformat(),
        "LEAGUE_TO": as_datetime(now).date().isoformat(),
    }


def _not_yet(season: Season, rules: Rules, now: int) -> Outcome:
    number, end = season.released + 1, rules.rounds[season.released].end
    lack = (
        f"round {number} of {season.name} ended at {show_time(end)}, and the prices have no bar from then on"
    )
    if now - end > PATIENCE:
        raise Unavailable(f"{lack}. Check the price command.")
    return Outcome("Waiting for prices.", changed=False, warnings=(lack,))
