"""Gets a season's prices from the operator's own command, which `[prices]` in the settings names."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from league.config.settings import read_price_settings
from league.config.times import DAY, When
from league.errors import BadInput, Unavailable
from league.operator.release_builder import RISK_BARS
from league.operator.releases import reveal_data
from league.outcome import Outcome
from league.protocol.season import Rules
from league.protocol.state import Season
from league.protocol.values import as_datetime, show_time
from league.store.hooks import Hook, run_hook
from league.store.writer import Writer
from league.tables.season_prices import instants_of, read_season_prices, until
from league.tables.types import Reading

PATIENCE = 5 * DAY
"""Markets shut for a long weekend at most. A bar that is later than this shows that the feed is broken."""

_MARGIN = 7 * DAY


class PriceCommand(NamedTuple):
    command: Hook
    reading: Reading


def read_price_command(folder: Path, season: str, seasons: Collection[str]) -> PriceCommand | None:
    answers = dict(read_price_settings(folder, season, seasons))
    command = Hook("the price command", answers.pop("command"), answers.pop("timeout"))
    return PriceCommand(command, Reading(**answers)) if command.words else None


def release_from(
    writer: Writer, source: PriceCommand, season: Season, rules: Rules, now: int, at: When | None
) -> Outcome:
    """The command prints one table, or writes files into the folder that `LEAGUE_OUT` names."""
    with TemporaryDirectory(prefix="league-") as scratch:
        out, printed = Path(scratch) / "out", Path(scratch) / "output"
        out.mkdir()
        output = run_hook(
            source.command, writer.folder, _wanted(season, rules, now) | {"LEAGUE_OUT": str(out)}
        )
        files = sorted(out.iterdir())
        if not files and not output.strip():
            raise Unavailable("the price command printed nothing, and wrote no file in LEAGUE_OUT.")
        if not files:
            # A table of one asset takes its name from the file.
            files = [printed.with_name(rules.assets[0]) if _is_one_plain_asset(rules) else printed]
            files[0].write_bytes(output)
        try:
            times = instants_of(until(read_season_prices(files, rules, source.reading), now))
            if not times or times[-1] < rules.rounds[season.released].end:
                return _not_yet(season, rules, now)
            return reveal_data(writer, files, season=season.name, reading=source.reading, at=at)
        except BadInput as error:
            said = str(error).replace(f"{out}/", "").replace(f"{scratch}/", "")
            raise BadInput(f"the price command's output will not do: {said}") from None


def _is_one_plain_asset(rules: Rules) -> bool:
    return len(rules.assets) == 1 and rules.assets[0].replace("-", "").isalnum() and rules.assets[0] != "out"


def _wanted(season: Season, rules: Rules, now: int) -> dict[str, str]:
    """The span reaches back to the bar that the next round starts on, and at first to the history too."""
    bars = 0 if season.released else max(RISK_BARS, rules.code.warmup)
    history = int(1.25 * bars * 365 * DAY / float(rules.periods_per_year))
    start = max(rules.rounds[season.released].start - history - _MARGIN, 0)
    retired = {place for place, _ in season.retired}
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
