"""A log's side of the witness protocol (c2sp.org/tlog-witness).

A witness remembers the last checkpoint that it cosigned, and cosigns another only on proof that the log
has merely grown since. `Unavailable` is worth trying again. `NotRegistered` needs the witness's operator.
A `Conflict` means that this copy of the log is stale or forked, and must not be written to.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ledger import merkle
from ledger.anchors.cosignature import check_cosignature, lines_by
from ledger.checkpoint import Checkpoint, parse_count
from ledger.errors import Corrupt, Refused, Unavailable
from ledger.limits import MAX_NOTE_BYTES
from ledger.note import NoteKey, NoteSignature, parse_note, to_base64
from ledger.request import PATIENCE_SECONDS, Reply, post

ATTEMPTS = 4
"""One to learn the witness's size, one to use it, and two for races with another request."""


class Witness(NamedTuple):
    key: NoteKey
    url: str
    """The submission prefix, without `/add-checkpoint`."""


class Cosigned(NamedTuple):
    line: NoteSignature
    time: int


class NotRegistered(Refused):
    """The witness does not know this log, or any key that signed its checkpoint."""


class Conflict(Refused):
    """The witness has cosigned `size` records that this copy of the log does not start with."""

    def __init__(self, reason: str, size: int) -> None:
        super().__init__(reason)
        self.size = size


class WitnessAhead(Conflict):
    """The witness has seen a longer log."""

    def __init__(self, witness: Witness, checkpoint: Checkpoint, size: int) -> None:
        super().__init__(
            f"witness {witness.key.name} has cosigned {size} records of {checkpoint.origin}, but this "
            f"copy has only {checkpoint.size}. Append nothing to it: find the newest copy.",
            size,
        )


class Forked(Conflict):
    """The witness has seen other records."""


def add_checkpoint(
    witness: Witness,
    checkpoint: Checkpoint,
    hashes: merkle.Hashes,
    old: int = 0,
    *,
    patience: float = PATIENCE_SECONDS,
) -> Cosigned:
    """Get a verified cosignature. `old` is a guess at the witness's size; a wrong one costs a request."""
    # Without this, a damaged store would look like a fork.
    if merkle.root(hashes, checkpoint.size) != checkpoint.root:
        raise Corrupt(
            f"the stored hashes do not lead to the root of the checkpoint of size {checkpoint.size}"
        )
    old = min(old, checkpoint.size)
    for _ in range(ATTEMPTS):
        proof = merkle.prove_consistency(hashes, old, checkpoint.size)
        answer = _submit(witness, checkpoint, old, proof, patience)
        if isinstance(answer, Cosigned):
            return answer
        if answer > checkpoint.size:
            raise WitnessAhead(witness, checkpoint, answer)
        old = answer
    raise Unavailable(f"witness {witness.key.name} keeps changing the size that it holds. Try later.")


def held_size(witness: Witness, checkpoint: Checkpoint, *, patience: float = PATIENCE_SECONDS) -> int:
    """How many records the witness has cosigned, or `Forked` if as many as `checkpoint` but other ones.

    The witness does not move: the request claims that it already holds the checkpoint's size.
    """
    answer = _submit(witness, checkpoint, checkpoint.size, [], patience)
    return checkpoint.size if isinstance(answer, Cosigned) else answer


def _submit(
    witness: Witness, checkpoint: Checkpoint, old: int, proof: Sequence[bytes], patience: float
) -> Cosigned | int:
    """A cosignature, or the size that the witness holds instead of `old`."""
    body = "\n".join([f"old {old}", *map(to_base64, proof), "", ""]).encode() + checkpoint.note.encode()
    url = witness.url.rstrip("/") + "/add-checkpoint"
    reply = post(url, body, {"Content-Type": "text/plain; charset=utf-8"}, MAX_NOTE_BYTES, patience)
    if reply.status == 200:
        return _read_cosignature(witness.key, checkpoint, reply.body)
    if reply.status == 409 and (size := _read_size(reply.body)) not in (None, old):
        return size
    raise _fault(witness, checkpoint, old, reply)


def _read_cosignature(key: NoteKey, checkpoint: Checkpoint, body: bytes) -> Cosigned:
    text = checkpoint.note.text
    try:
        note = parse_note(text.encode() + b"\n" + body)
        found = [Cosigned(line, check_cosignature(text, line, key)) for line in lines_by(note, key)]
    except Corrupt as fault:
        raise Unavailable(f"witness {key.name} sent a bad reply: {fault}. Check its address.") from None
    if not found:
        raise Unavailable(f"witness {key.name} did not cosign with the key {key}. Check its key and address.")
    return min(found, key=lambda cosigned: cosigned.time)


def _read_size(body: bytes) -> int | None:
    try:
        return parse_count(body.decode("ascii", "replace").removesuffix("\n"))
    except Corrupt:
        return None


def _fault(witness: Witness, checkpoint: Checkpoint, old: int, reply: Reply) -> Refused | Unavailable:
    who, origin = f"witness {witness.key.name}", checkpoint.origin
    # For another root at the same size the specification says 409, and litewitness says 422.
    if old and (reply.status == 422 or (reply.status == 409 and old == checkpoint.size)):
        return Forked(
            f"{who} has cosigned another history of {origin}: its first {old} records are not this copy's. "
            "Append nothing to this copy: find the one that was published.",
            old,
        )
    match reply.status:
        case 404:
            return NotRegistered(
                f"{who} does not know the log {origin} (404). Check the address {witness.url}, "
                "or ask the witness's operator to register the log."
            )
        case 403:
            return NotRegistered(
                f"{who} knows no key that signed this checkpoint of {origin} (403). "
                "Ask the witness's operator to register the log's current key."
            )
        case 400:
            return Refused(f"{who} could not read the request (400). Check that {witness.url} is a witness.")
        case status:
            return Unavailable(f"{who} answered {status}. Check the address {witness.url}, or try later.")
