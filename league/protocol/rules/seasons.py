"""The rule for opening a season, whose terms are fixed before anyone enters it."""

from league.errors import Corrupt, Refused
from league.protocol import calendar
from league.protocol.events import SeasonOpened
from league.protocol.season import RULES_VERSION, SCORER_VERSION, Rules
from league.protocol.state import Changes, Season, put
from league.protocol.turn import Turn
from league.protocol.values import show_time
from ledger import codec
from ledger.records import UPGRADE


def open_season(turn: Turn, event: SeasonOpened) -> Changes:
    match codec.decode(turn.archive.load(event.rules)):
        case {"version": int(version), "scorer": int(scorer)} if (
            version > RULES_VERSION or scorer > SCORER_VERSION
        ):
            raise Corrupt(f"season {event.season} has rules {version} and scorer {scorer}; {UPGRADE}")
    rules = turn.archive.read(Rules, event.rules)
    if rules.name != event.season:
        raise Refused(f"these rules are for season {rules.name}, not {event.season}.")
    if taken := turn.state.get(Season, rules.name.lower()):
        raise Refused(
            f"season {taken.name} is open already, under other rules. Give the new one another name."
        )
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
    return put(league._replace(seasons=(*league.seasons, rules.name)), season, rules)
