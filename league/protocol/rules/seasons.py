"""The rules for opening a season, whose terms are fixed before anyone enters it, and for settling it."""

from league.errors import Corrupt, Refused
from league.protocol import calendar
from league.protocol.events import SeasonOpened, SeasonSettled
from league.protocol.season import RULES_VERSION, Rules
from league.protocol.state import Changes, Season, put
from league.protocol.turn import Turn
from league.protocol.values import show_time
from ledger import codec
from ledger.records import UPGRADE


def open_season(turn: Turn, event: SeasonOpened) -> Changes:
    match codec.decode(turn.archive.load(event.rules)):
        case {"version": int(version), "scorer": int(scorer)} if max(version, scorer) > RULES_VERSION:
            raise Corrupt(f"season {event.season} has rules {version} and scorer {scorer}; {UPGRADE}")
    rules = turn.archive.read(Rules, event.rules)
    if rules.name != event.season:
        raise Refused(f"these rules are for season {rules.name}, not {event.season}.")
    if taken := turn.state.get(Season, rules.name.lower()):
        raise Refused(
            f"season {taken.name} is open already, under other rules. Give the new one another name."
        )
    if rules.private and len(rules.round_keys) != len(rules.rounds):
        raise Refused("a private season lists one key for each round.")
    first = calendar.entries_close(rules)
    if not rules.held_out:
        first = min(first, rules.rounds[0].deadline)
    if turn.record.time >= first:
        remedy = "Set close under [entries]" if rules.held_out else "Move the schedule"
        raise Refused(
            f"season {rules.name} has its first deadline at {show_time(first)}, and it is "
            f"{show_time(turn.record.time)} already. {remedy} later."
        )
    league = turn.state.league
    season = Season(rules.name, turn.record.number, seed=turn.record.hash)
    return put(
        league._replace(seasons=(*league.seasons, rules.name), version=max(league.version, rules.version)),
        season,
        rules,
    )


def note_settled(turn: Turn, event: SeasonSettled) -> Changes:
    season, rules = turn.state.season(event.season)
    if not calendar.is_settled(season, rules, turn.record.time):
        raise Refused(f"season {season.name} is not settled: no final board has stood for long enough.")
    if season.settled is not None:
        raise Refused(f"record {season.settled} says already that season {season.name} is settled.")
    return put(season._replace(settled=turn.record.number))


def check_unsettled(season: Season, rules: Rules, time: int) -> None:
    if (since := calendar.settles_at(season, rules)) is not None and since <= time:
        raise Refused(
            f"season {season.name} was settled at {show_time(since)}, and takes no more corrections or "
            "rulings."
        )


def restated(season: Season) -> Season:
    """History is restated, never rewritten: the next board names the one that it replaces."""
    return season._replace(restates=season.board.digest if season.board else None, final_since=None)
