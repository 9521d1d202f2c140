"""`status`: what the operator and each entrant owe, and by when."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from league.auditor.anchoring import COSIGNATURE, Anchor, anchors_in, methods_of, unanchored_rounds
from league.auditor.duties import (
    Duty,
    Moment,
    chance_to_enter,
    entry_duties,
    moment_of,
    operator_duties,
)
from league.config.keys import KeySource, read_keys
from league.config.paths import File
from league.config.settings import AnchorSettings, read_settings
from league.config.times import When
from league.entrant.identity import known_entrant
from league.entrant.outbox import Fate, fates, time_of
from league.errors import BadInput
from league.protocol import calendar
from league.protocol.projection import is_final
from league.protocol.rules.entries import free_slots
from league.protocol.state import Entrant, Owner, State
from league.protocol.values import listed, show_time, shown_time
from league.reader.location import PUBLIC, Location, address
from league.reader.owners import owners_in_words, tenures
from league.reader.replay import Replayed, Snapshot
from league.reader.settling import settlement_notes
from league.reader.wanted_rulings import wanted_rulings
from league.store.access import read_league
from league.store.notes import HELD, Held, read_note
from ledger.sources import Folder


@dataclass(frozen=True)
class Progress:
    season: str
    phase: Literal["entering", "playing", "closing", "final", "cancelled"]
    entries: int
    rounds: int
    released: int
    next_round: int | None
    next_deadline: str | None
    unanchored: tuple[int, ...] = ()
    """In a league that uses anchors, the rounds that started before any anchor covered their decisions."""
    unwitnessed: tuple[int, ...] = ()
    """In a league that uses witnesses, the rounds that had only a timestamp by then."""
    version: int = 1
    """Of its rules."""
    free_slots: int = 0
    grace_ends: str | None = None
    settles_at: str | None = None
    """When the time for disputes ends, by the operator's clock."""
    settled: int | None = None
    """The record in which the operator says that it is settled. Only `verify` can prove that."""
    private: bool = False


@dataclass(frozen=True)
class Status:
    """Where a league stands, and who owes what.

    Attributes:
        league_id: The league's id in hex.
        origin: The league's name in its checkpoints.
        rehearsal: Whether the league's times are set by hand.
        time: The instant that this describes, in UTC.
        size: The number of records.
        entrant: Whose duties these are, or None if the operator's are among them.
        seasons: Each season's `phase`, its rounds `released`, its `next_deadline`, and the rounds that
            went `unanchored` or `unwitnessed`.
        duties: The operator's first, and then the most pressing. Each has `says`, `by` and `command`.
        parcels: What became of each parcel in the outbox.
        notes: In plain sentences, when each season settles, and what rulings mean for these duties.
    """

    league_id: str
    origin: str
    rehearsal: bool
    time: str
    size: int
    entrant: str | None
    seasons: tuple[Progress, ...]
    duties: tuple[Duty, ...]
    parcels: tuple[Fate, ...]
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """The document that `league status --json` prints."""
        return asdict(self)


def status(
    league: Location,
    *,
    key: KeySource | None = None,
    entrant: str | None = None,
    season: str | None = None,
    outbox: File | None = None,
    at: When | None = None,
) -> Status:
    """Say what the operator and each entrant owe, now or next.

    Args:
        league: The league's folder, its published folder or its URL. It may end in `#id=HEX`.
        key: Only the duties of this key file's owner.
        entrant: Only the duties of this entrant. Not with `key`.
        season: Only this season.
        outbox: A folder of parcels that you wrote, to learn what became of each.
        at: The time to ask about, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        Each season's progress, and the duties.

    Raises:
        BadInput: There is no league at that path, both `key` and `entrant` are given, or a file cannot be
            read.
        Refused: The league does not verify or has no such season or entrant, or `at` is not allowed.
        Unavailable: The league cannot be fetched.
    """
    if key is not None and entrant is not None:
        raise BadInput("--key and --entrant both name an entrant. Give one of them.")
    keys = None if key is None else read_keys(key)
    with read_league(league) as snapshot:
        state, now = snapshot.state, time_of(snapshot, at)
        is_operator = keys is not None and state.get(Owner, keys.signer.public) == Owner(None)
        keys = None if is_operator else keys
        known = known_entrant(state, keys) if keys else _named(state, entrant) if entrant else None
        whose = known.name if known else keys.name if keys else entrant or None
        seasons, duties, notes, anchors = [], [], list[str](), anchors_in(snapshot)
        held, methods = _outside_the_log(league, snapshot, anchors)
        for name in state.league.seasons if season is None else [season]:
            moment = moment_of(state, name, now)
            seasons.append(_with_anchoring(_progress(moment), snapshot, anchors, methods, now))
            own = [each for each in moment.entries if whose is None or (known and each.entrant == whose)]
            duties += [duty for entry in own for duty in entry_duties(moment, entry) if not is_operator]
            if whose is None:
                duties += operator_duties(moment, snapshot, held.of(moment.season))
            elif not own or whose.lower() in moment.season.admitted:
                duties += chance_to_enter(moment, whose)
            notes += _notes(moment, whose)
        duties.sort(key=lambda each: (each.entrant is not None, each.state, each.by or "~", each.since or ""))
        parcels = () if outbox is None else tuple(fates(league, snapshot, Path(outbox), now))
        found_league = state.league
        return Status(
            found_league.id.hex(),
            found_league.origin,
            found_league.rehearsal,
            show_time(now),
            snapshot.head.size,
            whose,
            tuple(seasons),
            tuple(duties),
            parcels,
            tuple(notes),
        )


def _named(state: State, name: str) -> Entrant | None:
    """None for a latecomer whom a ruling admitted, and who has yet to join."""
    is_admitted = any(name.lower() in state.season(each)[0].admitted for each in state.league.seasons)
    return None if is_admitted and state.get(Entrant, name.lower()) is None else state.entrant(name)


def _outside_the_log(league: Location, snapshot: Snapshot, anchors: list[Anchor]) -> tuple[Held, set[str]]:
    """The held releases, and the kinds of anchor in use. Only the operator's folder has the settings."""
    methods = {each.method for each in anchors}
    if isinstance(snapshot, Replayed):
        return read_note(snapshot.source, HELD, Held), methods
    folder = Path(address(league).where)
    with suppress(BadInput, OSError):
        methods |= methods_of(read_settings(folder, AnchorSettings))
    return read_note(Folder(folder / PUBLIC), HELD, Held), methods


def _with_anchoring(
    progress: Progress, snapshot: Snapshot, anchors: list[Anchor], methods: set[str], now: int
) -> Progress:
    def lacking(among: list[Anchor]) -> set[int]:
        return set(unanchored_rounds(snapshot, progress.season, among, now))

    unanchored = lacking(anchors) if methods else set()
    cosigned = [each for each in anchors if each.method == COSIGNATURE]
    unwitnessed = lacking(cosigned) - unanchored if COSIGNATURE in methods and cosigned != anchors else ()
    return replace(progress, unanchored=tuple(sorted(unanchored)), unwitnessed=tuple(sorted(unwitnessed)))


def _notes(moment: Moment, whose: str | None) -> Iterator[str]:
    season, rules, now = moment.season, moment.rules, moment.now
    if calendar.all_released(season, rules):
        yield from settlement_notes(season, rules)
    if calendar.is_settled(season, rules, now):
        return
    if whose is None:
        yield from wanted_rulings(moment.state, season.name)
    if now < season.grace_until and season.final_since is None:
        yield (
            f"A ruling lets everyone in {season.name} reveal until at least {show_time(season.grace_until)}."
        )
    waiting = [name for name in season.admitted if whose is None or name == whose.lower()]
    if waiting and calendar.next_open_round(season, rules, now):
        full = "" if free_slots(season, rules) else " But it has no free slot."
        yield f"A ruling admitted {listed(waiting)} to {season.name}, to make one late entry.{full}"
    for entry in moment.entries:
        if whose is None or any(each.entrant == whose for each in tenures(entry)):
            if entry.handovers:
                yield f"{season.name}: {owners_in_words(entry)}"
            if entry.set_aside:
                meanwhile = (
                    "Its code is neither revealed nor run unless a ruling reinstates it."
                    if entry.runs
                    else "It may go on deciding and revealing, which counts if a ruling reinstates it."
                )
                yield (
                    f"{season.name}: Record {entry.ruled_out} disqualified {entry.name}, so no board waits "
                    f"for it. {meanwhile}"
                )


def _progress(moment: Moment) -> Progress:
    season, rules = moment.season, moment.rules
    number = calendar.next_open_round(season, rules, moment.now)
    phase: Literal["entering", "playing", "closing", "final", "cancelled"]
    if season.no_awards == "cancelled":
        phase = "cancelled"
    elif is_final(season, rules, moment.entries, moment.now):
        phase = "final"
    elif moment.now < calendar.entries_close(rules) and (number or 1) == 1:
        phase = "entering"
    else:
        phase = "playing" if number else "closing"
    deadline = shown_time(calendar.deadline(rules, number)) if number else None
    return Progress(
        season.name,
        phase,
        season.entries,
        len(rules.rounds),
        season.released,
        number,
        deadline,
        version=rules.version,
        free_slots=free_slots(season, rules),
        grace_ends=shown_time(calendar.grace_ends(season, rules)),
        settles_at=shown_time(calendar.settles_at(season, rules)),
        settled=season.settled,
        private=rules.private,
    )
