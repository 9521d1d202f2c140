"""An entrant's whole record: every entry that it ever owned, and a curve for each chain of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from league.config.times import DAY
from league.protocol import calendar
from league.protocol.rounds import played
from league.protocol.state import Entrant, Entry
from league.protocol.values import counted, show_rounds
from league.reader.owners import owners_in_words, tenures
from league.reader.replay import Snapshot
from league.reader.settling import settlement_words
from league.site import paths
from league.site.curves import signed_tracks
from league.site.pages import Pages, digest_of
from league.site.privacy import privacy_of
from league.site.tasks import with_all_owed
from league.site.track_record import Stretch, TrackRecord, stretch_of
from league.views.figures import COLUMNS
from league.views.rows import Row, row_view
from scoring.words import departures

_FOLDER = paths.entrant_page("").removesuffix(".html")
_SHOWN = ("total_return", "sharpe", "dsr", "max_drawdown", "e_value")
"""The figures that every board has."""


class _Season:
    """What entrants' pages show of one season."""

    def __init__(self, snapshot: Snapshot, pages: Pages, name: str) -> None:
        self.state, self.rules = snapshot.state.season(name)
        self.signing = pages.memory.boards[name][-1] if self.state.board else None
        self.through = self.signing.through_round if self.signing else 0
        self.rounds = calendar.last_round(self.state, self.rules)
        self.is_cancelled = self.state.no_awards == "cancelled"
        self.is_custom = bool(departures(self.rules.judging))
        self.privacy = privacy_of(snapshot, name, self.signing)
        settlement = settlement_words(self.state, self.rules) if self.signing and self.signing.final else None
        self.settlement = settlement[0] if settlement else None
        self.doubts = pages.memory.doubts[name]
        self.expires = self.doubts.expires
        # Curves are drawn from the log as it stands, which a correction or a ruling can change.
        changes = [line.record for line in pages.memory.notable if line.season == name]
        shown = (self.signing, self.rounds, self.is_cancelled, self.privacy, self.settlement, self.expires)
        self.basis = digest_of(shown, changes)

    def basis_of(self, entry: Entry) -> object:
        """A decision for a round that no board scores yet changes nothing here."""
        owed = [number for number in entry.pending if number <= self.through]
        return self.basis, entry.awaiting(owed), self.doubts.about(entry.name)


class Part(NamedTuple):
    """One entry, as its owner's page shows it."""

    entry: Entry
    season: _Season
    row: Row | None = None
    field: int = 0
    """How many rows its board has."""
    stretch: Stretch | None = None

    @property
    def scored(self) -> range:
        """Its own rounds on the latest board."""
        return played(self.entry, self.season.through if self.row else 0)

    @property
    def has_verdict(self) -> bool:
        """A board gives a row and a position even to an entry that has played none of its rounds."""
        return bool(self.row and (self.scored or self.row.verdict == "disqualified"))

    @property
    def standing(self) -> str:
        if self.row and self.has_verdict:
            return f"{'claimed as ' if self.season.privacy.claimed else ''}{self.row.verdict_words}"
        to_come = played(self.entry, self.season.rounds)
        return "not scored yet" if to_come else "never scored"

    @property
    def is_left_out(self) -> bool:
        """Whether it has signed returns that no curve can show."""
        return bool(self.scored and self.row and self.row.bars) and not self.stretch


@dataclass(frozen=True)
class Chain:
    """Entries that continue one another, oldest first."""

    parts: Sequence[Part]

    @property
    def record(self) -> TrackRecord | None:
        stretches = [part.stretch for part in self.parts if part.stretch]
        return TrackRecord(stretches) if stretches else None

    @property
    def trials(self) -> int:
        return max((part.row.trials for part in self.parts if part.row and part.stretch), default=1)

    @property
    def warnings(self) -> list[str]:
        """Why the curve may mislead."""
        return [line for part in self.parts for line in _warnings(part)]

    @property
    def notes(self) -> list[str]:
        drawn = [part.stretch for part in self.parts if part.stretch]
        return [*(line for part in self.parts for line in _notes(part, self.parts[0])), *_gaps(drawn)]


def write_entrants(snapshot: Snapshot, pages: Pages, touched: Collection[str]) -> None:
    """`touched` names the seasons whose pages may have changed."""
    state = snapshot.state
    if any(path.startswith(_FOLDER) for path in pages.spoilt):
        touched = state.league.seasons
    names = {each.entrant for name in touched for entry in state.entries(name) for each in tenures(entry)}
    owned = {
        entrant: [state.entry(*each) for each in dict.fromkeys(entrant.ever_owned)]
        for entrant in map(state.entrant, sorted(names))
        if not pages.can_wait(paths.entrant_page(entrant.name))
    }
    played_in = {entry.season for entries in owned.values() for entry in entries}
    seasons = {name: _Season(snapshot, pages, name) for name in played_in}
    due = {
        entrant: entries
        for entrant, entries in owned.items()
        if pages.is_due(
            paths.entrant_page(entrant.name),
            entrant.keys,
            entrant.trials,
            [seasons[entry.season].basis_of(entry) for entry in entries],
        )
    }
    wanted: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in (entry for entries in due.values() for entry in entries):
        wanted[entry.season][entry.name] = entry
    parts = {
        part.entry: part
        for name, entries in wanted.items()
        for part in _parts(snapshot, seasons[name], entries.values())
    }
    for entrant, entries in due.items():
        _write(pages, entrant, [parts[entry] for entry in entries])


def _parts(snapshot: Snapshot, season: _Season, entries: Collection[Entry]) -> Iterator[Part]:
    if season.state.board is None:
        yield from (Part(entry, season) for entry in entries)
        return
    signed, names = snapshot.archive.board(season.state.board.digest), {entry.name for entry in entries}
    rows = {row.entry: row_view(row, season.rules.judging) for row in signed.rows if row.entry in names}
    tracks = signed_tracks(snapshot, signed, list(rows.values()))
    for entry in entries:
        stretch = stretch_of(entry, tracks, season.rules.rounds[0].start) if tracks else None
        row = with_all_owed(rows[entry.name], entry, season.through) if entry.name in rows else None
        yield Part(entry, season, row, len(signed.rows), stretch)


def _write(pages: Pages, entrant: Entrant, parts: Sequence[Part]) -> None:
    """The order is that of entering, and so says nothing of which did best."""
    parts = sorted(parts, key=lambda part: part.entry.strategy.record)
    cautions = (each for part in parts for each in part.season.doubts.about(part.entry.name))
    pages.make(
        paths.entrant_page(entrant.name),
        "entrant.html",
        entrant=entrant,
        parts=parts,
        chains=_chains(parts),
        seasons=len({part.entry.season for part in parts}),
        standings=Counter(part.standing for part in parts),
        columns=[column for column in COLUMNS if column.name in _SHOWN],
        cautions=list(dict.fromkeys(cautions)),
        expires=min((part.season.expires for part in parts if part.season.expires), default=None),
    )


def _chains(parts: Sequence[Part]) -> list[Chain]:
    """`parts` are oldest first. The chain with the latest entry comes first."""
    by_end: dict[tuple[str, str] | None, list[Part]] = {}
    for part in parts:
        by_end[part.entry.season, part.entry.name] = [*by_end.pop(part.entry.continues, ()), part]
    return [Chain(each) for each in reversed(by_end.values())]


def _warnings(part: Part) -> Iterator[str]:
    entry, it = part.entry, f"{part.entry.name} in {part.entry.season}"
    if part.is_left_out and part.season.privacy.claimed:
        yield f"Nothing here counts {it}. That season is private, and its figures are only claimed."
    elif part.is_left_out:
        yield f"Nothing here counts {it}, whose returns have changed in the log since its board was signed."
    if part.row and part.row.verdict == "disqualified" and not part.season.privacy.claimed:
        yield f"Entry {it} is disqualified. {part.row.reason}"
    if part.stretch and part.stretch.is_incomplete:
        yield (
            f"The track of {it} is incomplete, and no evidence of skill. A round that was not revealed, or "
            "not run, may have lost anything. It is counted as flat."
        )
    if entry.handovers:
        whole = " The curve and the figures cover all its rounds, whoever owned it." if part.stretch else ""
        yield f"In {entry.season}: {owners_in_words(entry)}{whole}"


def _notes(part: Part, first: Part) -> Iterator[str]:
    entry, season, it = part.entry, part.season, f"{part.entry.name} in {part.entry.season}"
    if part is first and entry.continues:
        yield f"Entry {it} continues another entrant's: {entry.continues[1]} in {entry.continues[0]}."
    if entry.first_round > 1:
        yield f"Entry {it} started at round {entry.first_round}."
    if entry.withdrawn:
        yield f"Entry {it} was withdrawn from round {entry.withdrawn[0]} on."
    if season.is_cancelled:
        yield f"Season {entry.season} was cancelled, with {counted(season.rounds, 'round')} played."
    if to_come := played(entry, season.rounds)[len(part.scored) :]:
        yield f"No signed board scores {it} for {show_rounds(to_come)} yet."


def _gaps(stretches: Sequence[Stretch]) -> Iterator[str]:
    for before, after in pairwise(stretches):
        if (seconds := int(after.times[0] - before.times[-1])) > 0:
            length = counted(round(seconds / DAY), "day") if seconds >= DAY else "less than a day"
            yield (
                f"Between {before.season} and {after.season} there is a gap of {length}. The curve runs flat "
                "across it, and no figure counts it."
            )
