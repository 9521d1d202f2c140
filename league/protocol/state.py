"""The state that replaying a log builds: frozen values, each under a key that starts with its type.

A server sends these values to its clients. So the fields that only rules 2 fill come last in their types, and
`without_unused` leaves them off: a league that stays on rules 1 can serve clients that know no others.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeVar

from league.errors import Refused, suggest
from league.protocol.season import Rules
from scoring.v1.inputs import Decision, Flag

T = TypeVar("T")
Key = tuple[Any, ...]
Changes = dict[Key, Any]


class KeyEra(NamedTuple):
    """A key is in force from the record that brought it in, up to the record that brings in the next."""

    key: bytes
    since: int
    compromised_after: int | None = None


class League(NamedTuple):
    """Key: nothing more."""

    id: bytes
    origin: str
    admission: Literal["open", "invited"]
    rehearsal: bool
    keys: tuple[KeyEra, ...]
    next_key: bytes
    seal_key: bytes
    seasons: tuple[str, ...] = ()
    version: int = 1
    """Of the state: the latest rules that any season has. A program that lacks them cannot read it."""


class Owner(NamedTuple):
    """Key: a public key that is or was in force."""

    entrant: str | None
    """None for the operator."""


class Entrant(NamedTuple):
    """Key: the name, in lower case."""

    name: str
    keys: tuple[KeyEra, ...]
    next_key: bytes
    entries: tuple[tuple[str, str], ...] = ()
    """Those that it owns now, each as its season and its name."""
    searches: int = 0
    trials: int = 0
    blob_bytes: int = 0
    handed_on: tuple[tuple[str, str], ...] = ()
    """The entries that it once owned, and that a ruling handed to another entrant."""
    taken_over: tuple[tuple[str, str], ...] = ()
    """Those of `entries` and `handed_on` that another entrant made."""

    @property
    def ever_owned(self) -> tuple[tuple[str, str], ...]:
        return (*self.entries, *self.handed_on)

    @property
    def made(self) -> list[tuple[str, str]]:
        """The entries that count against it. A hand-over neither clears its record nor burdens a rival's."""
        return [each for each in self.ever_owned if each not in self.taken_over]


class Commitment(NamedTuple):
    record: int
    digest: bytes
    nonce: bytes


class Published(NamedTuple):
    record: int
    digest: bytes


class Season(NamedTuple):
    """Key: the name, in lower case. The season's `Rules`, as amended, are kept under the same."""

    name: str
    record: int
    seed: bytes
    entries: int = 0
    sealed_entries: int = 0
    data: Commitment | None = None
    released: int = 0
    released_at: int = 0
    retired: tuple[tuple[int, int], ...] = ()
    """Each asset's place, and the round from which it is retired at the latest."""
    added: tuple[tuple[int, int], ...] = ()
    """Each asset's place, and the first round in which it can be held."""
    no_awards: Literal["length-changed", "cancelled"] | None = None
    board: Published | None = None
    restates: bytes | None = None
    """The last board before the latest correction or ruling. Under rules 1, only a disqualification."""
    final_since: int | None = None
    """When its latest board was signed, if that is final and nothing restates it."""
    settled: int | None = None
    """The record that says that it is settled."""
    last_ruling: int | None = None
    set_aside: int = 0
    """How many of its entries are."""
    admitted: tuple[str, ...] = ()
    """The entrants who may still make one late entry, in lower case."""
    grace_until: int = 0
    """Grace ends no sooner."""
    renamed: tuple[tuple[int, int, str], ...] = ()
    """In order of ruling: an asset's place, the first round under its new name, and the name before."""
    last_prices: tuple[tuple[int, str], ...] = ()
    """A retired asset's place, and what a holder gets for it if its prices have stopped."""


class Seat(NamedTuple):
    """Key: the season, and a number from 0 in order of entry."""

    entry: str


class Run(NamedTuple):
    through: int
    parts: tuple[tuple[int, bytes], ...] = ()
    """The first round and the digest of each blob of decisions."""
    failed: bool = False
    host_faults: int = 0
    reason: str = ""


class Handover(NamedTuple):
    round: int
    """The first that the new owner decides."""
    record: int
    former: str
    """The entrant who owned the entry until then."""


class Entry(NamedTuple):
    """Key: the season, and the name in lower case."""

    season: str
    name: str
    entrant: str
    strategy: Commitment
    decides: Literal["sealed", "code"]
    trials: int
    first_round: int
    runs: tuple[Run, ...]
    """One per seed, for code."""
    continues: tuple[str, str] | None = None
    continued: bool = False
    bundle: Published | None = None
    bundle_late: bool = False
    breaches: tuple[tuple[int, Flag], ...] = ()
    withdrawn: tuple[int, int] | None = None
    """The first flat round, and the record."""
    ruled_out: int | None = None
    pending: tuple[int, ...] = ()
    """The rounds that were committed and have not been revealed in time, or, if private, released."""
    set_aside: bool = False
    """Whether it is ruled out so that it has no slot, publishes no blob and holds up no board."""
    reveal_until: int = 0
    """Its code may be revealed until then, though grace has ended, because a ruling had barred that."""
    handovers: tuple[Handover, ...] = ()

    def awaiting(self, rounds: Iterable[int]) -> "Entry":
        """With these pending. Nearly every record comes here, and `_replace` takes twice as long."""
        return Entry._make((*self[:_PENDING], tuple(sorted(rounds)), *self[_PENDING + 1 :]))


class Sealed(NamedTuple):
    revision: int
    commitment: Commitment
    box: bytes
    escrow: bytes | None


class Slot(NamedTuple):
    """One entry's decision for one round. Key: the season, the entry, and the round."""

    revisions: int
    sealed: tuple[Sealed, ...]
    """Until the reveal, all the revisions, because a theft may void the latest. The last one counts."""
    committed: int | None = None
    revealed: int | None = None
    """The records of the revision that counted and of its reveal."""
    decision: Decision | None = None
    """Once revealed, if it was valid."""


class Release(NamedTuple):
    """One round's prices. Key: the season, and the round.

    In a private season the rows, gaps and retirements are blank, and `end` is the round's. See `opened`.
    """

    record: int
    digest: bytes
    rows: tuple[int, int]
    """Its start and its end in that blob."""
    end: int
    """The time of its last bar."""
    stale: tuple[int, ...]
    """Per asset, for how many bars up to that one it has had no price."""
    retired: tuple[int, ...]
    side: Published | None = None
    """The side data of the release that started with this round. A correction keeps it."""


class PublishedKey(NamedTuple):
    """The latest viewing key that a ruling has published. Key: the season."""

    record: int
    through: int
    secret: bytes


VALUES = (League, Owner, Entrant, Season, Rules, Seat, Entry, Slot, Release, PublishedKey)

_PENDING = Entry._fields.index("pending")
_UNUSED: dict[type, tuple[Any, ...]] = {
    kind: tuple(kind._field_defaults[name] for name in kind._fields[kind._fields.index(first) :])
    for kind, first in (
        (League, "version"),
        (Entrant, "handed_on"),
        (Season, "final_since"),
        (Entry, "set_aside"),
        (Release, "side"),
    )
}
"""By type, the defaults of the fields that only rules 2 fill."""


def without_unused(value: tuple[Any, ...]) -> tuple[Any, ...]:
    unused = _UNUSED.get(type(value))
    return value[: -len(unused)] if unused and value[-len(unused) :] == unused else value


class State:
    """A read-only view, over a dict in a verifier and over SQLite in the writer."""

    def __init__(self, lookup: Callable[[Key], Any]) -> None:
        self._lookup = lookup

    def get(self, kind: type[T], *key: str | int | bytes) -> T | None:
        found: T | None = self._lookup((kind, *key))
        return found

    def need(self, kind: type[T], *key: str | int | bytes) -> T:
        found: T | None = self._lookup((kind, *key))
        if found is None:
            raise Refused(f"the league has no {kind.__name__.lower()} {' '.join(map(str, key))}".strip())
        return found

    @property
    def league(self) -> League:
        league: League = self._lookup((League,)) or self.need(League)
        return league

    def season(self, name: str) -> tuple[Season, Rules]:
        season = self._lookup((Season, name.lower()))
        if season is None or season.name != name:
            raise Refused(f'the league has no season "{name}". {suggest(name, self.league.seasons)}')
        return season, self._lookup((Rules, name.lower()))

    def entrant(self, name: str) -> Entrant:
        entrant: Entrant | None = self._lookup((Entrant, name.lower()))
        if entrant is None or entrant.name != name:
            raise Refused(f'the league has no entrant "{name}". `league commit strategy` joins it.')
        return entrant

    def entry(self, season: str, name: str) -> Entry:
        entry: Entry | None = self._lookup((Entry, season, name.lower()))
        if entry is None or entry.name != name:
            names = (each.name for each in self.entries(season))
            raise Refused(f'season {season} has no entry "{name}". {suggest(name, names)}')
        return entry

    def entries(self, season: str) -> Iterator[Entry]:
        for seat in range(self.need(Season, season.lower()).entries):
            yield self._lookup((Entry, season, self._lookup((Seat, season, seat)).entry.lower()))

    def releases(self, season: str, through: int) -> list[Release]:
        numbers = range(1, through + 1)
        return [self._lookup((Release, season, n)) or self.need(Release, season, n) for n in numbers]


def put(*values: League | Entrant | Season | Rules | Entry) -> Changes:
    """The changes that store values which hold their own keys."""
    changes: Changes = {}
    for value in values:
        if isinstance(value, Entry):
            changes[Entry, value.season, value.name.lower()] = value
        elif isinstance(value, League):
            changes[League,] = value
        else:
            changes[type(value), value.name.lower()] = value
    return changes
