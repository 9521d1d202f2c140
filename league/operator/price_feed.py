"""Releases the prices that `[prices]` in the settings leads to, once they are final and raise no doubt.

A feed is a command, a named source, or two of these. The first one's prices are released. The second checks.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from league.config.markets import TradingDays, halted_assets, parse_market
from league.config.settings import SETTINGS, PriceSettings, read_price_settings
from league.config.times import DAY, When, parse_close
from league.errors import BadInput, Unavailable
from league.operator.holds import release_undoubted
from league.operator.price_command import SIDE, run_price_command, without_folder
from league.operator.price_doubts import Check, doubts_about, is_cut_off
from league.outcome import Outcome
from league.protocol.rules.data import may_lack_prices
from league.protocol.season import Rules
from league.protocol.state import Release, Season
from league.protocol.values import listed, show_time
from league.sources import Source, fetch_prices, parse_source
from league.store.hooks import Hook
from league.store.writer import Writer
from league.tables.renames import read_renamed
from league.tables.season_prices import for_season, instants_of, until, wanted_prices, with_old_names
from league.tables.types import PriceTable, Reading

PATIENCE = 5 * DAY
"""Markets shut for a long weekend at most. A bar that is later than this shows that the feed is broken."""

WAIT = 30 * 60
"""Free feeds run up to 20 minutes late, and until then show the last trade in place of the close."""

_COMMAND, _MOST_DAYS = "the price command", 366


class Feed(NamedTuple):
    command: Hook
    sources: tuple[Source, ...]
    reading: Reading
    wait: int | None
    hold: int
    tolerance: float
    republish: bool

    @property
    def names(self) -> list[str]:
        return [*([_COMMAND] if self.command.words else []), *(each.name for each in self.sources)]


def read_feed(folder: Path, season: str, seasons: Collection[str]) -> Feed | None:
    given = dict(read_price_settings(folder, season, seasons))
    command = Hook(_COMMAND, given.pop("command"), given.pop("timeout"))
    try:
        sources = tuple(map(parse_source, given.pop("source")))
    except BadInput as error:
        raise BadInput(f"{folder / SETTINGS}, prices.source: {error}") from None
    own = {key: given.pop(key) for key in ("wait", "hold", "tolerance", "republish")}
    feed = Feed(command, sources, Reading(**given), **own)
    if len(set(feed.names)) != len(feed.names) or len(feed.names) > 2:
        raise BadInput(
            f"{folder / SETTINGS}: [prices] names {listed(feed.names)}. Name one, or one and another to "
            "check it."
        )
    if feed.reading.column and sources and not command.words:
        raise BadInput(
            f"{folder / SETTINGS}, prices.column: it names a column of a command's output, and a source has "
            "no columns to choose from. Remove it."
        )
    return feed if feed.names else None


def feed_faults(feed: Feed, rules: Rules) -> Iterator[str]:
    """Why these sources cannot serve this season."""
    if feed.sources and float(rules.periods_per_year) > _MOST_DAYS:
        yield f"{feed.sources[0].name} gives daily bars, and season {rules.name} counts shorter ones."
    if not feed.command.words and (fault := _republishing(feed.sources[0], rules, feed.republish)):
        yield fault


def _republishing(source: Source, rules: Rules, is_permitted: bool) -> str | None:
    if source.may_republish or rules.private or is_permitted:
        return None
    return (
        f"Season {rules.name} is public, so it would republish the prices of {source.name}. {source.terms} "
        f"Use a private season. If you have permission, name it under [prices] in {SETTINGS}, with "
        "republish = true."
    )


def release_from(
    writer: Writer, feed: Feed, season: Season, rules: Rules, now: int, at: When | None, waived: int
) -> Outcome:
    if fault := next(feed_faults(feed, rules), None):
        raise BadInput(fault)
    with writer.reading():
        usual = 0 if writer.state.league.rehearsal else WAIT
        previous = writer.opened(season.name).state.get(Release, season.name, season.released)
    wait, days = usual if feed.wait is None else feed.wait, TradingDays.of(rules)
    if now < (due := _closed_at(end := rules.rounds[season.released].end, days) + wait):
        return Outcome(f"Waiting until {show_time(due)}, for the closes to settle.", changed=False)
    wanted, halted = wanted_prices(season, rules, season.released + 1, now), halted_assets(previous, days)
    with TemporaryDirectory(prefix="league-") as name:
        scratch, files = Path(name), []
        if feed.command.words:
            files = run_price_command(feed.command, writer.folder, scratch, rules, wanted)
        fetched = [_fetch(each, feed, season, rules, halted, now) for each in feed.sources]
        try:
            given = [read_renamed(files, season, rules, feed.reading), *fetched] if files else fetched
            wholes = [for_season(each, rules) for each in given]
            tables = [_finished(each, now - wait, days) for each in wholes]
            reached, lagging = min(zip(map(_last_time, tables), feed.names, strict=True))
            if reached < end:
                return _not_yet(season, rules, lagging, now)
            table = until(tables[0], reached)
            cut_at = _last_time(wholes[0]) if is_cut_off(files) else None
            check = Check(feed.names[0], feed.names[1], tables[1], feed.tolerance) if tables[1:] else None
            doubts = doubts_about(table, season, rules, previous, cut_at, check)
            side = scratch / SIDE if (scratch / SIDE).exists() else None
            outcome = release_undoubted(writer, season, table, doubts, feed.hold, waived, at, side)
        except BadInput as error:
            whose = f"{_COMMAND}'s output" if files else f"the reply of {listed(feed.names)}"
            raise BadInput(f"{whose} will not do: {_for_settings(scratch, str(error))}") from None
    warnings = (_for_settings(scratch, each) for each in outcome.warnings)
    return replace(outcome, warnings=(*warnings, *(() if season.released else other_close(feed, rules))))


def _for_settings(scratch: Path, text: str) -> str:
    """A reader names flags, which `tick` does not take."""
    flag = re.search(rf"(?<!\S)--({'|'.join(PriceSettings.model_fields)})\b", text)
    hint = f" For a feed, --{flag[1]} is the key `{flag[1]}` under [prices] in {SETTINGS}." if flag else ""
    return without_folder(scratch, text) + hint


def other_close(feed: Feed, rules: Rules) -> Iterator[str]:
    if feed.command.words or not (code := feed.sources[0].market) or code in rules.markets:
        return
    if str(real := parse_market(code)) != str(parse_close(rules.close)):
        yield (
            f"The prices of {feed.sources[0].name} are fixed at {real}, and season {rules.name} closes at "
            f'{rules.close}. Verifiers go by the real time. A season for them has market = "{code}".'
        )


def _closed_at(stamp: int, days: TradingDays | None) -> int:
    """When the last market has closed on that day, which may be later than usual."""
    if days is None or days.never_rests:
        return stamp
    return max([days.close.on(day := days.date_of(stamp)), *days.closes(day)])


def _finished(table: PriceTable, time: int, days: TradingDays | None) -> PriceTable:
    last = _last_time(table := until(table, time))
    return until(table, last - 1) if last and _closed_at(last, days) > time else table


def _last_time(table: PriceTable) -> int:
    return max(instants_of(table), default=0)


def _awaited(season: Season, rules: Rules) -> str:
    end = rules.rounds[season.released].end
    return f"round {season.released + 1} of {season.name} awaits the closes of {show_time(end)}"


def _fetch(
    source: Source, feed: Feed, season: Season, rules: Rules, halted: set[int], now: int
) -> PriceTable:
    try:
        table = _download(source, season, rules, season.released + 1, now, feed.command.timeout)
    except Unavailable as error:
        raise Unavailable(f"{_awaited(season, rules)}, and {error}") from None
    if len(table.times):
        table = read_renamed(table, season, rules, feed.reading)
    priced = np.flatnonzero(~np.isnan(table.close).all(axis=0)).tolist()
    spared = halted | may_lack_prices(season, bisect_right(rules.rounds, now, key=lambda each: each.end))
    if lacking := [
        rules.assets[place] for place in sorted(set(range(len(rules.assets))) - {*priced, *spared})
    ]:
        raise Unavailable(
            f"{_awaited(season, rules)}, and {source.name} has no price for {listed(lacking)}. If an asset "
            "has a new name or is delisted, say so with `league rule`."
        )
    return table


def _download(source: Source, season: Season, rules: Rules, first: int, now: int, timeout: int) -> PriceTable:
    wanted = with_old_names(wanted_prices(season, rules, first, now), season, first)
    return fetch_prices(source, *wanted, now=now, timeout=timeout)


def download_again(
    writer: Writer, name: str, season: Season, rules: Rules, first: int, now: int
) -> PriceTable:
    """For a correction. The settings say only whether the prices may be republished, and how long to wait."""
    source = parse_source(name)
    settings = read_price_settings(writer.folder, season.name, writer.state.league.seasons)
    if fault := _republishing(
        source, rules, settings.republish and source.name in map(str.lower, settings.source)
    ):
        raise BadInput(fault)
    return _download(source, season, rules, first, now, settings.timeout)


def _not_yet(season: Season, rules: Rules, lagging: str, now: int) -> Outcome:
    number, end = season.released + 1, rules.rounds[season.released].end
    prices = "the prices" if lagging == _COMMAND else f"the prices of {lagging}"
    lack = f"round {number} of {season.name} ended at {show_time(end)}, and {prices} have no bar from then on"
    if now - end > PATIENCE:
        raise Unavailable(f"{lack}. Check {lagging}.")
    return Outcome("Waiting for prices.", changed=False, warnings=(lack,))
