"""The operator has witnesses cosign the published log, and authorities timestamp it, and records both.

[anchor]
witnesses = [{ key = "NAME+ID+BASE64", url = "https://witness.example" }]
timestamps = ["https://authority.example"]
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from league.config.settings import SETTINGS, AnchorSettings, read_settings
from league.config.times import When
from league.errors import Corrupt, Refused, Unavailable
from league.outcome import Outcome
from league.protocol.events import AnchorRecorded
from league.protocol.values import counted
from league.reader.anchors import last_cosigned, newest_anchors
from league.reader.location import Location
from league.reader.replay import Snapshot
from league.store.access import open_writer
from league.store.writer import Writer
from ledger import merkle
from ledger.anchors.witness import Conflict, Witness, WitnessAhead, add_checkpoint, held_size
from ledger.checkpoint import Checkpoint
from ledger.disk import write_atomic
from ledger.records import check_record

ANSWERED = "anchored.json"
"""The size that each endpoint last vouched for. Without this cache, each is asked once more."""


class Endpoints(NamedTuple):
    witnesses: tuple[Witness, ...]
    authorities: tuple[str, ...]


def read_endpoints(folder: Path) -> Endpoints:
    settings = read_settings(folder, AnchorSettings)
    witnesses = tuple(Witness(each.key, each.url) for each in settings.witnesses)
    return Endpoints(witnesses, tuple(dict.fromkeys(settings.timestamps)))


def anchor(folder: Location, *, at: When | None = None) -> Outcome:
    """Have the witnesses and timestamp authorities in the operator's settings vouch for the published log.

    Each one under `[anchor]` that has yet to vouch for the newest records is asked, and its answer is added
    to the log. One that is down gives a warning, unless all are. Repeating the call is safe.

    Args:
        folder: The operator's folder.
        at: The time to record, in a rehearsal only: an aware datetime, ISO 8601 text or Unix seconds.

    Returns:
        An outcome whose `changed` is false if nothing new was anchored. If any service is set, `details` has
        the `size` of the checkpoint and the numbers of new `cosignatures` and `timestamps`.

    Raises:
        BadInput: `folder` is not an operator's folder, or `at` or the settings cannot be used.
        Refused: A witness has seen a longer or a different log, so this copy is stale or forked.
        Unavailable: No witness or authority vouched for the log, or the push command failed.
    """
    with open_writer(folder) as writer:
        endpoints = read_endpoints(writer.folder)
        if not any(endpoints):
            where = writer.folder / SETTINGS
            return Outcome(f"No witness or authority is set under [anchor] in {where}.", changed=False)
        with writer.reading():
            writer.now(at)  # A wrong --at is refused before anyone is contacted.
        requests = _Requests(writer, writer.published(), _read_answered(writer.folder))
        requests.ask(endpoints)
        if requests.faults and not requests.evidence and not requests.answered:
            raise Unavailable(f"nothing is anchored: {' '.join(requests.faults)}")
        return requests.record(at)


@dataclass
class _Requests:
    """One round of requests, made with no lock held."""

    writer: Writer
    checkpoint: Checkpoint
    answered: dict[str, int]
    evidence: list[AnchorRecorded] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def ask(self, endpoints: Endpoints) -> None:
        names = {*(str(each.key) for each in endpoints.witnesses), *endpoints.authorities}
        current = range(self._without_last_anchors(), self.checkpoint.size + 1)
        self.answered = {
            name: size for name, size in self.answered.items() if name in names and size in current
        }
        done = [each for each in endpoints.witnesses if str(each.key) in self.answered]
        for witness in endpoints.witnesses:
            if witness not in done:
                self._cosign(witness)
        # A quorum is counted on one checkpoint, so when a witness comes back the others sign again with it.
        if self.evidence:
            for witness in done:
                del self.answered[str(witness.key)]
                self._cosign(witness)
        for url in endpoints.authorities:
            if url not in self.answered:
                self._stamp(url)

    def record(self, at: When | None) -> Outcome:
        writer, size, index = self.writer, self.checkpoint.size, None
        methods = [event.method for event in self.evidence]
        counts = {method: methods.count(method) for method in ("cosignature", "timestamp")}
        message = "Nothing new is anchored." if self.faults else "It is anchored already. Nothing changed."
        if self.evidence:
            with writer.writing():
                now = writer.now(at)
                for event in self.evidence:
                    index = writer.record(event, now)
            write_atomic(writer.folder / ANSWERED, json.dumps(self.answered).encode())
            got = " and ".join(counted(count, method) for method, count in counts.items() if count)
            message = f"Anchored the first {counted(size, 'record')} with {got}."
        return Outcome(
            message,
            changed=bool(self.evidence),
            index=index,
            warnings=(*self.faults, *self.doubts),
            details={"size": size} | {f"{method}s": count for method, count in counts.items()},
        )

    def _without_last_anchors(self) -> int:
        size = self.checkpoint.size
        while (
            check_record(next(self.writer.log.records(size - 1, size))).statement.kind == AnchorRecorded.kind
        ):
            size -= 1
        return size

    def _cosign(self, witness: Witness) -> None:
        # The log says what size the witness holds, even on a machine that keeps nothing between runs.
        with self.writer.reading():
            held = last_cosigned(self.writer.snapshot(), witness.key)
        try:
            cosigned = add_checkpoint(witness, self.checkpoint, self.writer.log.hashes, held)
        except WitnessAhead as ahead:
            if ahead.size > self.writer.log.head().size:
                raise
            self.faults.append(f"witness {witness.key.name} has had a later checkpoint meanwhile.")
        except (Conflict, Corrupt):
            raise
        except (Refused, Unavailable) as fault:
            self.faults.append(str(fault))
        else:
            line = str(cosigned.line).encode()
            self._keep(
                str(witness.key),
                AnchorRecorded(size=self.checkpoint.size, method="cosignature", evidence=line),
            )

    def _stamp(self, url: str) -> None:
        from ledger.anchors.authority import request_token  # X.509 is slow to load, and often not needed.

        try:
            token = request_token(url, self.checkpoint.note.text.encode())
        except Unavailable as fault:
            self.faults.append(str(fault))
        else:
            self._keep(url, AnchorRecorded(size=self.checkpoint.size, method="timestamp", evidence=token))
            if (signer := _distrusted_signer(token)) and self._is_first_distrusted(signer):
                self.doubts.append(
                    f"`--policy public` will ignore the timestamps from {url}, since no public root vouches "
                    f"for {signer}. Add an authority that has one, or give your verifiers this one's root "
                    "certificate for their policies."
                )

    def _is_first_distrusted(self, signer: str) -> bool:
        with self.writer.reading():
            earlier = newest_anchors(self.writer.snapshot(), "timestamp")
            return not any(_distrusted_signer(each.evidence, signer) for each in earlier)

    def _keep(self, name: str, event: AnchorRecorded) -> None:
        self.evidence.append(event)
        self.answered[name] = event.size


def _distrusted_signer(raw: bytes, only: str | None = None) -> str | None:
    """The name of a token's signer, if `--policy public` would not count it."""
    from ledger.anchors.roots import public_roots
    from ledger.anchors.timestamp import check_signer, parse_token

    signer = None
    try:
        token = parse_token(raw)
        if only in (None, token.authority):
            signer = token.authority
            check_signer(token, public_roots())
    except Corrupt:
        return signer
    return None


def _read_answered(folder: Path) -> dict[str, int]:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return {name: int(size) for name, size in json.loads((folder / ANSWERED).read_bytes()).items()}
    return {}


def check_witnesses(
    folder: Path, checkpoint: Checkpoint, hashes: merkle.Hashes | None = None, log: Snapshot | None = None
) -> tuple[str, ...]:
    """Before a restore: refuse if a witness in `folder`'s settings is ahead of a checkpoint, or forked.

    A witness that is behind can be compared only given `hashes`, and it then moves on to this checkpoint.
    That request is spared if `log` holds its cosignature for the size that it has.
    Gives a warning for each witness that does not answer.
    """
    warnings = []
    for witness in read_endpoints(folder).witnesses:
        try:
            held = held_size(witness, checkpoint)
            if held > checkpoint.size:
                raise WitnessAhead(witness, checkpoint, held)
            if (
                hashes
                and 0 < held < checkpoint.size
                and not (log and held == last_cosigned(log, witness.key))
            ):
                add_checkpoint(witness, checkpoint, hashes, held)
        except (Conflict, Corrupt):
            raise
        except (Refused, Unavailable) as fault:
            warnings.append(
                f"witness {witness.key.name} could not say whether this copy is the newest: {fault}"
            )
    return tuple(warnings)
