"""The rules for entries: each is made by committing to a strategy, and is counted for ever after."""

from league.errors import Refused
from league.protocol import calendar
from league.protocol.bundle import Bundle
from league.protocol.chains import shares_bars
from league.protocol.commitments import commit, strategy_context
from league.protocol.events import (
    EntryName,
    EntryWithdrawn,
    StrategyCommitted,
    StrategyRevealed,
    TrialsRecorded,
)
from league.protocol.limits import ENTRANT_BLOB_BYTES, ENTRANT_SEARCHES, MAX_BUNDLE_BYTES, MAX_ENTRIES
from league.protocol.season import Rules
from league.protocol.state import Changes, Commitment, Entrant, Entry, Published, Run, Season, Seat, put
from league.protocol.turn import Turn
from league.protocol.values import counted, show_time


def commit_strategy(turn: Turn, event: StrategyCommitted) -> Changes:
    (season, rules), entrant = turn.state.season(event.season), turn.entrant
    _check_room(turn, event, season, rules)
    first_round = calendar.next_open_round(season, rules, turn.record.time) or 1
    elsewhere = sum(name != season.name for name, _ in entrant.made)
    entry = Entry(
        season=season.name,
        name=event.entry,
        entrant=entrant.name,
        strategy=Commitment(turn.record.number, event.commitment, event.nonce),
        decides=event.decides,
        trials=elsewhere + entrant.trials + event.trials,
        first_round=first_round,
        runs=(Run(through=first_round - 1),) * rules.code.seeds if event.decides == "code" else (),
        continues=(event.continues.season, event.continues.entry) if event.continues else None,
    )
    sealed = season.sealed_entries + (event.decides == "sealed")
    admitted = tuple(name for name in season.admitted if name != entrant.name.lower())
    changes = put(
        entry,
        season._replace(entries=season.entries + 1, sealed_entries=sealed, admitted=admitted),
        entrant._replace(entries=(*entrant.entries, (season.name, entry.name))),
    )
    changes[Seat, season.name, season.entries] = Seat(entry.name)
    return changes | _continue(turn, event.continues, rules) if event.continues else changes


def _check_room(turn: Turn, event: StrategyCommitted, season: Season, rules: Rules) -> None:
    if taken := turn.state.get(Entry, season.name, event.entry.lower()):
        raise Refused(
            f"season {season.name} has an entry {taken.name} already. Choose another name with --entry."
        )
    if season.no_awards == "cancelled":
        raise Refused(f"season {season.name} was cancelled.")
    if not calendar.may_enter(season, rules, turn.entrant.name, turn.record.time):
        remedy = "Wait for the next season"
        if (
            rules.version > 1
            and not rules.held_out
            and calendar.next_open_round(season, rules, turn.record.time)
        ):
            remedy = f"The operator can still admit you, with `league rule DIR --admit {turn.entrant.name}`"
        raise Refused(
            f"entries to {season.name} closed at {show_time(calendar.entries_close(rules))}. {remedy}."
        )
    if (
        rules.version > 1
        and (other := turn.state.get(Entrant, event.entry.lower()))
        and other != turn.entrant
    ):
        raise Refused(f'"{other.name}" is the name of another entrant. Choose another name with --entry.')
    if rules.entries.kinds not in ("both", event.decides):
        takes = (
            "code. Enter a program with --code"
            if event.decides == "sealed"
            else "sealed decisions. Leave out --code"
        )
        raise Refused(f"season {season.name} takes only {takes}.")
    if rules.held_out and season.data is None:
        raise Refused(f"season {season.name} takes entries once its operator has run `league commit data`.")
    if event.decides == "sealed" and not rules.rounds:
        raise Refused(f"season {season.name} has no schedule for sealed decisions, so it takes only code.")
    check_slot(season, rules)
    if season.entries >= MAX_ENTRIES:
        raise Refused(
            f"season {season.name} has had {MAX_ENTRIES:,} entries, which is all that one may have."
        )
    check_allowance(turn.entrant, rules)


def free_slots(season: Season, rules: Rules) -> int:
    return rules.entries.max - season.entries + season.set_aside


def check_slot(season: Season, rules: Rules) -> None:
    if not free_slots(season, rules):
        held = counted(rules.entries.max, "entry", "entries")
        remedy = " A slot comes free only if a ruling disqualifies one." if rules.version > 1 else ""
        raise Refused(f"season {season.name} is full, with {held}.{remedy}")


def has_allowance(entrant: Entrant, rules: Rules) -> bool:
    """Disqualified entries count, or whoever filled the season could fill it again."""
    return sum(name == rules.name for name, _ in entrant.made) < rules.entries.per_entrant


def check_allowance(entrant: Entrant, rules: Rules) -> None:
    if not has_allowance(entrant, rules):
        allowed = counted(rules.entries.per_entrant, "entry", "entries")
        raise Refused(f"season {rules.name} allows each entrant {allowed}, and {entrant.name} has them.")


def _continue(turn: Turn, named: EntryName, rules: Rules) -> Changes:
    """Evidence may be carried over only if no bar is counted twice and no chain branches."""
    _, earlier = turn.state.season(named.season)
    entry = turn.own_entry(named.season, named.entry)
    if earlier.held_out or rules.held_out:
        raise Refused("an entry continues another only from a forward season to a forward season.")
    if earlier.private and not rules.private:
        raise Refused(
            f"season {earlier.name} is private, so only an entry in another private season can continue it."
        )
    if shares_bars(earlier, rules):
        raise Refused(f"season {rules.name} starts before {earlier.name} ends, so it cannot continue it.")
    if entry.continued:
        raise Refused(f"entry {entry.name} of {entry.season} has a successor already. Continue that one.")
    if entry.handovers:
        raise Refused(
            f"entry {entry.name} of {entry.season} was handed over, so its evidence cannot be continued."
        )
    return put(entry._replace(continued=True))


def reveal_strategy(turn: Turn, event: StrategyRevealed) -> Changes:
    season, rules = turn.state.season(event.season)
    entry = turn.state.entry(event.season, event.entry)
    if entry.bundle:
        raise Refused(f"record {entry.bundle.record} revealed the strategy of {entry.name} already.")
    if entry.set_aside:
        raise Refused(f"record {entry.ruled_out} disqualified {entry.name}, so it can publish no strategy.")
    context = strategy_context(turn.state.league.id, season.name, entry.name, entry.strategy.nonce)
    if commit(context, event.salt, event.bundle) != entry.strategy.digest:
        raise Refused(
            f"this is not the strategy that record {entry.strategy.record} committed {entry.name} to."
        )
    entrant = _charge(turn, turn.state.entrant(entry.entrant), event.bundle)
    turn.archive.read(Bundle, event.bundle)
    late = calendar.is_too_late(season, rules, entry, turn.record.time)
    return put(entry._replace(bundle=Published(turn.record.number, event.bundle), bundle_late=late), entrant)


def record_trials(turn: Turn, event: TrialsRecorded) -> Changes:
    entrant = _charge(turn, turn.entrant, event.lineage)
    if event.number != entrant.searches:
        raise Refused(
            f"{entrant.name}'s next record of trials is number {entrant.searches}, not {event.number}."
        )
    if entrant.searches >= ENTRANT_SEARCHES:
        raise Refused(f"an entrant may record trials at most {ENTRANT_SEARCHES:,} times.")
    return put(entrant._replace(searches=entrant.searches + 1, trials=entrant.trials + event.trials))


def _charge(turn: Turn, entrant: Entrant, digest: bytes) -> Entrant:
    size = len(turn.archive.load(digest))
    if size > MAX_BUNDLE_BYTES:
        raise Refused(f"an entrant's blob holds at most {MAX_BUNDLE_BYTES:,} bytes, and this has {size:,}.")
    if entrant.blob_bytes + size > ENTRANT_BLOB_BYTES:
        raise Refused(
            f"this would take {entrant.name} past the quota of {ENTRANT_BLOB_BYTES:,} bytes of blobs."
        )
    return entrant._replace(blob_bytes=entrant.blob_bytes + size)


def withdraw_entry(turn: Turn, event: EntryWithdrawn) -> Changes:
    season, rules = turn.state.season(event.season)
    entry = turn.own_entry(event.season, event.entry)
    if entry.withdrawn:
        raise Refused(f"record {entry.withdrawn[1]} withdrew {entry.name} already.")
    if event.round != (first_flat := first_flat_round(season, rules, turn.record.time)):
        raise Refused(f"the next open round is {first_flat} by now, not {event.round}. Withdraw again.")
    return put(entry._replace(withdrawn=(first_flat, turn.record.number)))


def first_flat_round(season: Season, rules: Rules, time: int) -> int:
    if (number := calendar.first_changeable_round(season, rules, time)) is None:
        raise Refused(f"season {season.name} has no open round left to withdraw from.")
    return number
