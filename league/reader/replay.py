"""Replays a published league from its first record. No cache is trusted."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

from league.errors import BadInput, Corrupt, Refused
from league.progress import tracked
from league.protocol.archive import Archive
from league.protocol.events import BoardPublished
from league.protocol.state import Changes, KeyEra, League, Owner, State
from league.protocol.step import private_season_of, step
from league.reader.location import Address
from ledger import merkle
from ledger.checkpoint import Checkpoint
from ledger.note import NoteKey
from ledger.published import check_tree, read_blob, read_bundle, read_checkpoint, read_records
from ledger.records import Head, Record, check_record
from ledger.sources import Source
from ledger.tiles import CHECKPOINT, level_tiles

Observer = Callable[[Record, State], None]
"""Is shown each record, with the state that it led to."""


class Broken(Refused):
    """A published record breaks the rules."""

    def __init__(self, index: int, cause: Refused) -> None:
        super().__init__(str(cause))
        self.index, self.cause = index, cause


Faults = Mapping[str, Broken]
"""By private season, the first record whose encrypted contents or board a key shows to be wrong."""


@dataclass(frozen=True)
class Snapshot:
    """A league as of one record."""

    state: State
    archive: Archive
    head: Head
    hashes: merkle.Hashes
    raw_records: Callable[[int, int], Iterator[bytes]]
    faults: Faults = field(default_factory=dict, kw_only=True)

    def records(self, start: int = 0, stop: int | None = None) -> Iterator[Record]:
        return map(check_record, self.raw_records(start, self.head.size if stop is None else stop))

    def record(self, index: int) -> Record:
        return next(self.records(index, index + 1))


@dataclass
class Journal:
    """The records of private seasons that a key holder checks again, each with the changes that led to it.

    A ruling may publish a key long after them, so they cannot be checked on the way.
    """

    values: Changes
    """The replay's own."""
    steps: list[tuple[Changes, Record, str]] = field(default_factory=list)
    _since: Changes = field(default_factory=dict)

    def apply(self, record: Record, changes: Changes) -> None:
        if season := private_season_of(State(self.values.get), record):
            self.steps.append((self._since if self.steps else dict(self.values), record, season))
            self._since = {}
        if self.steps:
            self._since |= changes
        self.values |= changes


@dataclass(frozen=True)
class Replayed(Snapshot):
    source: Source
    checkpoint: Checkpoint
    signatures: int
    boards: list[Record]
    """The valid records that sign a board, in the whole log."""
    values: Changes
    """All that `state` holds, for a store to keep. No key has opened any of it."""
    latest: State
    """At the end of the log, whatever record this is as of."""
    journal: Journal


def replay(
    source: Source,
    asked: Address,
    *,
    as_of: int | None = None,
    observe: Observer | None = None,
    on_broken: Callable[[Broken], None] | None = None,
) -> Replayed:
    """Check and fold a published log. With `as_of`, all of it is checked and the state is of that index.

    A record that breaks the rules raises `Broken`, or is passed to `on_broken` and left out.
    """
    checkpoint, tree, signatures = read_checkpoint(source), merkle.Tree(), 0
    if not checkpoint.size:
        raise Corrupt(f"{CHECKPOINT} names no records")
    if as_of is not None and not 0 <= as_of < checkpoint.size:
        raise BadInput(f"the log has records 0 to {checkpoint.size - 1}, and no record {as_of}.")
    values: Changes = {}
    state, archive = State(values.get), Archive(partial(read_blob, source))
    boards, journal, last = [], Journal(values), checkpoint.size - 1 if as_of is None else as_of
    for record in tracked(read_records(source, checkpoint.size, tree), checkpoint.size, "Replaying the log"):
        number, statement = record.number, record.statement
        if number == 0:
            asked.check_id(record.hash)
        try:
            journal.apply(record, step(state, record, archive))
            if statement.kind == BoardPublished.kind:
                boards.append(record)
        except Refused as error:
            _blame(number, error, on_broken)
        signatures += statement.key is not None
        if observe:
            observe(record, state)
        if number == last:
            head = record.head
            shown = values if as_of is None else dict(values)
    check_signed(state.league, checkpoint, CHECKPOINT)
    check_tree(source, checkpoint, tree)
    if as_of is not None:
        archive = Archive(partial(read_blob, source))
    again = partial(_read_again, source, tree)
    snapshot = (State(shown.get), archive, head, tree.hashes, again)
    return Replayed(*snapshot, source, checkpoint, signatures, boards, shown, state, journal)


def _blame(number: int, error: Refused, on_broken: Callable[[Broken], None] | None) -> None:
    if isinstance(error, Corrupt):
        raise Corrupt(str(error), number) from None
    if on_broken is None or number == 0:
        raise Broken(number, error) from None
    on_broken(Broken(number, error))


def is_flagged(state: State, record: Record) -> bool:
    """Whether a key signed this after its owner says that it was stolen."""
    key = record.statement.key
    if key is None:
        return False
    name = state.need(Owner, key).entrant
    eras = (state.league if name is None else state.entrant(name)).keys
    good = next(era.compromised_after for era in eras if era.key == key)
    return good is not None and record.number > good


def key_at(league: League, size: int) -> KeyEra:
    """The operator's key that signs a checkpoint of this size."""
    return next(era for era in reversed(league.keys) if era.since < max(size, 1))


def check_signed(league: League, checkpoint: Checkpoint, place: str) -> None:
    """Others may cosign. But a line that has this league's name, or the id of a key of it, must be right."""
    if checkpoint.origin != league.origin:
        raise Corrupt(f'{place} is of "{checkpoint.origin}", and this league is "{league.origin}"')
    keys = {era.key: NoteKey(league.origin, era.key) for era in league.keys}
    try:
        signed = {key for key, named in keys.items() if checkpoint.note.signed_by(named)}
    except Corrupt as error:
        raise Corrupt(f"{place}: {error}") from None
    era, ids = key_at(league, checkpoint.size), {named.id for named in keys.values()}
    if era.key not in signed:
        raise Corrupt(f"{place} is not signed by the operator's key, which record {era.since} brought in")
    if any((line.name == league.origin) != (line.key_id in ids) for line in checkpoint.note.signatures):
        raise Corrupt(f"{place} has a signature line whose name and key do not belong together")


def _read_again(source: Source, tree: merkle.Tree, start: int, stop: int) -> Iterator[bytes]:
    for tile in level_tiles(0, tree.size, start):
        if tile.start >= stop:
            return
        path, bundle = read_bundle(source, tile)
        if list(map(merkle.leaf_hash, bundle)) != tree.hashes(0, tile.start, tile.stop):
            raise Corrupt(f"{path} changed while it was being read")
        yield from bundle[max(start - tile.start, 0) : stop - tile.start]


@contextmanager
def must_verify(place: object, remedy: str = "") -> Iterator[None]:
    """For a command that cannot go on unless the log that it replays in the block is sound."""
    try:
        yield
    except (Corrupt, Broken) as error:
        cause = with_record(error.index, str(error).rstrip("."))
        raise Refused(f"{place} does not verify: {cause}. {remedy}".rstrip()) from None


def with_record(index: int | None, reason: str) -> str:
    return reason if index is None else f"record {index}: {reason}"


@contextmanager
def read_published(asked: Address, as_of: int | None = None) -> Iterator[Replayed]:
    with closing(asked.source()) as source:
        with must_verify(asked.where):
            replayed = replay(source, asked, as_of=as_of)
        yield replayed


def mentioning(snapshot: Snapshot, *words: str, start: int = 0, stop: int | None = None) -> Iterator[Record]:
    """The records whose bytes hold all these words. It spares the parsing of others, and is no exact test."""
    wanted = [word.encode(errors="replace") for word in words]
    for raw in snapshot.raw_records(start, snapshot.head.size if stop is None else stop):
        if all(word in raw for word in wanted):
            yield check_record(raw)
