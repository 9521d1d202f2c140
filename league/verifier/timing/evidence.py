"""By when a log's records existed, according to the anchors that the verifier's policy trusts."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import accumulate, chain
from typing import Literal, NamedTuple

from league.errors import Corrupt
from league.protocol.events import AnchorRecorded
from league.reader.anchors import cosigned_note, text_at
from league.reader.replay import Snapshot
from ledger.anchors.policy import Policy
from ledger.anchors.timestamp import check_token
from ledger.note import Note

Level = Literal["operator", "timestamped", "witnessed"]
LEVELS: tuple[Level, ...] = ("operator", "timestamped", "witnessed")


class Ignored(NamedTuple):
    """An anchor that shows nothing. The rules admit any, so it lowers a level and fails nothing."""

    record: int
    reason: str


class Bounds:
    """From the instant by which each checkpoint existed, the soonest by which each record did."""

    def __init__(self, by_size: Mapping[int, int]) -> None:
        self._sizes = sorted(by_size)
        self._soonest = list(accumulate((by_size[size] for size in reversed(self._sizes)), min))[::-1]

    def existed_by(self, index: int) -> int | None:
        place = bisect_right(self._sizes, index)
        return self._soonest[place] if place < len(self._sizes) else None

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self._sizes, self._soonest, strict=True)

    def shows(self, index: int, instant: int) -> bool:
        return (by := self.existed_by(index)) is not None and by <= instant


class AnchorTimes(NamedTuple):
    timestamped: Bounds
    witnessed: Bounds
    mirrored: Bounds
    """By the verifier's own mirror. It is a witness, and the log has been checked to hold all that it saw."""
    latest: int
    """The last second that a trusted anchor names."""
    confirmed: int
    """The last second since which a whole quorum has cosigned this history.

    Witnesses may have seen more records than the anchors in a log admit. An operator who drops those, having
    seen the prices, keeps the earlier cosignatures, but can get no later one.
    """
    counted: int
    ignored: list[Ignored]

    def level(self, index: int, instant: int) -> Level:
        """How well it is shown that a record, and so all before it, existed by an instant."""
        if self.witnessed.shows(index, instant) or self.mirrored.shows(index, instant):
            return "witnessed"
        return "timestamped" if self.timestamped.shows(index, instant) else "operator"

    def is_whole(self, index: int, instant: int) -> bool:
        """Whether the log is known to hold all that those who witnessed a record had seen by the instant."""
        return self.confirmed >= instant or self.mirrored.shows(index, instant)

    def checkpoints(self) -> Iterator[tuple[int, int]]:
        """Each size that someone vouches for, with the instant by which it existed."""
        return chain(self.timestamped, self.witnessed, self.mirrored)

    def existed_by(self, index: int) -> int | None:
        times = (bounds.existed_by(index) for bounds in (self.timestamped, self.witnessed, self.mirrored))
        return min(filter(None, times), default=None)


def weigh(
    log: Snapshot, anchors: Iterable[tuple[int, AnchorRecorded]], policy: Policy, seen: Mapping[int, int]
) -> AnchorTimes:
    """Each anchor is checked against a checkpoint made afresh from the log's own tree.

    `seen` is, by size, when the verifier's mirror first had that many records.
    """
    text = cache(partial(text_at, log))
    stamps: dict[int, int] = {}
    cosigned: dict[int, dict[bytes, int]] = defaultdict(dict)
    roots, latest, counted, ignored = policy.roots, 0, 0, []
    for index, anchor in anchors:
        try:
            if anchor.method == "timestamp":
                stamp = check_token(anchor.evidence, text(anchor.size).encode(), roots)
                time = stamp.time
                stamps[anchor.size] = min(stamp.existed_by, stamps.get(anchor.size, stamp.existed_by))
            else:
                key, time = _cosigner(cosigned_note(anchor, text(anchor.size)), policy)
                cosigned[anchor.size][key] = min(time, cosigned[anchor.size].get(key, time))
        except Corrupt as fault:
            ignored.append(Ignored(index, str(fault)))
        else:
            latest, counted = max(latest, time), counted + 1
    # A cosignature names the second in which it was made, so it existed by the next.
    quorums = {size: time + 1 for size, times in cosigned.items() if (time := policy.quorum_time(times) or 0)}
    confirmed = max((_quorum_since(policy, cosigned[size]) for size in quorums), default=0)
    return AnchorTimes(
        Bounds(stamps),
        Bounds(quorums),
        Bounds(seen),
        max(latest, *seen.values(), 0),
        confirmed,
        counted,
        ignored,
    )


def _quorum_since(policy: Policy, times: Mapping[bytes, int]) -> int:
    """A quorum that is counted with time running backwards is complete at its earliest member."""
    return -(policy.quorum_time({key: -time for key, time in times.items()}) or 0)


def _cosigner(note: Note, policy: Policy) -> tuple[bytes, int]:
    for found in policy.witness_times(note).items():
        return found
    raise Corrupt(f"the witness {note.signatures[0].name[:100]} is not in your policy")
