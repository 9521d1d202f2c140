"""An operator opens a season."""

import math
from contextlib import suppress
from typing import Any

from league.config.season import SeasonSource, open_season_file, resolve_season
from league.config.settings import SETTINGS
from league.config.times import When, show_duration
from league.errors import LeagueError
from league.operator.season_warnings import opening_warnings
from league.operator.site import show_news
from league.outcome import Outcome
from league.protocol import calendar
from league.protocol.events import SeasonOpened
from league.protocol.season import Rules
from league.protocol.state import Season
from league.protocol.values import counted, show_time
from league.reader.location import Location
from league.reader.terms import terms_in_words
from league.store.access import open_writer, writing_to
from league.store.season_keys import new_key
from league.store.writer import Writer
from league.tables.bar_rate import YEAR
from ledger.hashing import blob_digest

_FIELD_SIZES = (1, 20, 100)
_PRIVATE = (
    "It is private: prices and decisions stay encrypted, and its boards are only claims to anyone without a "
    "viewing key."
)
_RULES_1 = (
    "The file names no version, so this season has rules 1. With rules = 2, a season settles, can forgive "
    "mistakes, and finds skill sooner."
)


def open_season(
    folder: Location, season: SeasonSource, *, dry_run: bool = False, at: When | None = None
) -> Outcome:
    """Open a season, which fixes its rules in the log.

    Args:
        folder: The operator's folder, or the value of a `batch`.
        season: A season file in TOML, or a mapping of the same shape.
        dry_run: Check the rules and list every round's times, but write nothing.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome whose `details` hold the `schedule`, and the Sharpe ratio that an entry will need. Its
        `warnings` say what verifiers may hold against these rules.

    Raises:
        BadInput: The folder is not an operator's, or the season cannot be read.
        Refused: The league's rules forbid it, as when the name is taken or the first deadline has passed.
        Unavailable: The operator's folder is busy or cannot be written.
    """
    rules = resolve_season(file := open_season_file(season))
    details = _plan(rules)
    with writing_to(folder, at) as (writer, now):
        existing = writer.state.get(Season, rules.name.lower())
        blob = (_with_round_keys(writer, rules) if rules.private else rules).encode()
        event = SeasonOpened(season=rules.name, rules=blob_digest(blob))
        if (
            existing
            and not dry_run
            and writer.snapshot().record(existing.record).statement.body == event.to_map()
        ):
            message = f"Season {rules.name} is open already, with these rules. Nothing changed."
            return Outcome(message, changed=False, season=rules.name, index=existing.record, details=details)
        with writer.undoing(dry_run):
            index = writer.record(event, now, [blob])
            warnings = (*opening_warnings(writer.state, rules.name, now), *_feed_warnings(writer, rules))
    summary = [*_summary(rules, details), *([] if "rules" in file.values else [_RULES_1])]
    if dry_run:
        lines = [
            f"Season {rules.name} can open. Nothing was written.",
            *summary,
            *_table(details),
        ]
        return Outcome("\n".join(lines), changed=False, season=rules.name, warnings=warnings, details=details)
    with open_writer(folder) as writer:
        warnings += show_news(writer)
    lines = [f"Opened season {rules.name}.", *summary]
    return Outcome("\n".join(lines), season=rules.name, index=index, warnings=warnings, details=details)


def _feed_warnings(writer: Writer, rules: Rules) -> list[str]:
    """A fault in the settings themselves is for `tick` to report."""
    if rules.held_out or not (writer.folder / SETTINGS).exists():
        return []
    from league.operator.price_feed import feed_faults, other_close, read_feed  # It is slow to load.

    with suppress(LeagueError):
        if feed := read_feed(writer.folder, rules.name, writer.state.league.seasons):
            return [*feed_faults(feed, rules), *other_close(feed, rules)]
    return []


def _with_round_keys(writer: Writer, rules: Rules) -> Rules:
    """A season that is open already keeps its own, which may come from a seal before the newest."""
    known = writer.state.get(Rules, rules.name.lower())
    if known and known.private:
        return rules.model_copy(update={"round_keys": known.round_keys})
    key = new_key(writer.keys, writer.state.league.id, rules)
    return rules.model_copy(update={"round_keys": tuple(map(key.public_key, range(1, key.through + 1)))})


def _plan(rules: Rules) -> dict[str, Any]:
    from scoring.v2.needed import sharpe_needed

    periods = float(rules.periods_per_year)
    bars = round((rules.rounds[-1].end - rules.rounds[0].start) / YEAR * periods) if rules.rounds else None
    sizes = _FIELD_SIZES if bars and bars > 2 else ()
    needed = {str(size): sharpe_needed(rules.judging, bars or 0, periods, size) for size in sizes}
    return {
        "entries_close": show_time(calendar.entries_close(rules)),
        "schedule": [
            {
                "round": number,
                "deadline": show_time(calendar.deadline(rules, number)),
                "start": show_time(each.start),
                "end": show_time(each.end),
            }
            for number, each in enumerate(rules.rounds, 1)
        ],
        "bars": bars,
        "sharpe_needed": {
            size: value for size, value in needed.items() if value is not None and math.isfinite(value)
        },
    }


def _summary(rules: Rules, plan: dict[str, Any]) -> list[str]:
    rounds = "rounds cut from its held-out data"
    if rules.rounds:
        span = f"from {plan['schedule'][0]['start']} to {plan['schedule'][-1]['end']}"
        rounds = f"{counted(len(rules.rounds), 'round')} {span}"
    reveals = (
        f"Reveals are owed {show_duration(rules.reveal.after)} after each round, with a last grace of "
        f"{show_duration(rules.reveal.grace)}."
    )
    lines = [
        f"{counted(len(rules.assets), 'asset')}, {rounds}, at {rules.periods_per_year} bars a year.",
        " ".join(
            f"{name}: {words}." for name, words in terms_in_words(rules).items() if name != "Bars a year"
        ),
        f"Entries close at {plan['entries_close']}. {_PRIVATE if rules.private else reveals}",
    ]
    if rules.disputes:
        lines.append(f"It is settled once its final board has stood for {show_duration(rules.disputes)}.")
    if plan["sharpe_needed"]:
        needs = ", ".join(
            f"{value:.2f} " + ("if alone" if size == "1" else f"among {size} entries")
            for size, value in plan["sharpe_needed"].items()
        )
        lines.append(
            f"On about {plan['bars']:,} bars, an entry needs an annual Sharpe ratio of at least {needs}."
        )
    return lines


def _table(plan: dict[str, Any]) -> list[str]:
    if not plan["schedule"]:
        return []
    row = "{round:>5}  {deadline:<20}  {start:<20}  {end}"
    headings = {key: key for key in plan["schedule"][0]}
    return [row.format_map(each) for each in (headings, *plan["schedule"])]
