"""Proof that a league's operator keys signed two histories. Checking one needs nothing but its file.

The file is JSON. `keys` holds record 0 and the operator's rotations, in base64: the first gives the league's
id, and each names the digest of the key that signs the next, so they prove themselves. `claims` holds two
signed checkpoints, each bare or inside a C2SP `tlog-proof`. A checkpoint fixes the root of all its records,
and a proof's path also fixes the roots of some shorter runs from record 0. Two roots for one run are a fork.

A rollback has no such proof: an old checkpoint was honestly signed, and does not say when it was served.
"""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from league.config.paths import File, spare_keys
from league.config.text import read_bytes
from league.errors import BadInput, Corrupt, Refused
from league.outcome import Outcome
from league.protocol.events import KeyRotated, LeagueCreated, read_event
from league.protocol.values import counted
from league.reader.location import address
from league.reader.replay import Snapshot
from ledger import merkle
from ledger.checkpoint import Checkpoint, parse_checkpoint
from ledger.disk import write_atomic
from ledger.keys import is_sound_key, key_digest
from ledger.note import NoteKey, from_base64, to_base64
from ledger.receipt import HEADER, Receipt, make_receipt, parse_receipt
from ledger.records import Record, check_record

Claim = Checkpoint | Receipt
"""What an operator has signed about the log."""


class ForkProof(BaseModel, frozen=True, extra="forbid"):
    format: Literal["forward-league/fork-proof@v1"]
    keys: tuple[str, ...]
    claims: tuple[str, str]


class Lineage(NamedTuple):
    """A league's operator keys, each with the record that brought it in."""

    league: bytes
    origin: str
    records: dict[bytes, Record]

    def signers(self, checkpoint: Checkpoint) -> list[Record]:
        """The records of the keys that signed. It raises `Corrupt` for a signature that is forged."""
        if checkpoint.origin != self.origin:
            return []
        note = checkpoint.note
        return [record for key, record in self.records.items() if note.signed_by(NoteKey(self.origin, key))]


def trace_keys(first: Record, later: Iterable[Record]) -> Lineage:
    """Follow pre-rotation from record 0. A record that does not carry it on is passed over."""
    created, key = read_event(first.statement), first.statement.key
    if first.number or not isinstance(created, LeagueCreated) or not key or not is_sound_key(key):
        raise Corrupt("its first record does not create a league")
    records, promised = {key: first}, {created.next_key}
    for record in later:
        key = record.statement.key
        if key and key_digest(key) in promised and is_sound_key(key):
            event = read_event(record.statement)
            if isinstance(event, KeyRotated) and (record.statement.league, event.entrant) == (
                first.hash,
                None,
            ):
                records.setdefault(key, record)
                promised.add(event.next_key)
    return Lineage(first.hash, created.origin, records)


def key_records(log: Snapshot) -> list[Record]:
    return [log.record(era.since) for era in log.state.league.keys]


def checkpoint_of(claim: Claim) -> Checkpoint:
    return claim.checkpoint if isinstance(claim, Receipt) else claim


def parse_claim(raw: bytes) -> Claim:
    return parse_receipt(raw) if raw.startswith(HEADER.encode()) else parse_checkpoint(raw)


def fixed_roots(claim: Claim) -> dict[int, bytes]:
    """The root of the first so many records, for each number of them that a claim settles."""
    checkpoint = checkpoint_of(claim)
    roots = {checkpoint.size: checkpoint.root}
    if isinstance(claim, Receipt):
        # Until the path meets the tree's right edge, the index's bits tell left from right.
        index, edge = claim.number, (claim.number ^ (checkpoint.size - 1)).bit_length()
        left = [node for level, node in enumerate(claim.proof) if level >= edge or index >> level & 1]
        peaks, size = [merkle.leaf_hash(claim.record), *left], index + 1
        while peaks:
            roots[size] = _bag(peaks)
            peaks, size = peaks[1:], index if size > index else size & (size - 1)
    return roots


def _bag(peaks: list[bytes]) -> bytes:
    """The root over complete subtrees, given from right to left."""
    root = peaks[0]
    for peak in peaks[1:]:
        root = merkle.node_hash(peak, root)
    return root


def parting(claim: Claim, log: Snapshot) -> int | None:
    """The fewest first records that a claim and a log are known to disagree about, if any."""
    roots = fixed_roots(claim)
    sizes = (size for size in sorted(roots) if 0 < size <= log.head.size)
    return next((size for size in sizes if merkle.root(log.hashes, size) != roots[size]), None)


def claim_about(log: Snapshot, checkpoint: Checkpoint, size: int) -> Claim:
    """A claim under a log's checkpoint that settles its first `size` records."""
    if size == checkpoint.size:
        return checkpoint
    return make_receipt(log.hashes, size - 1, log.record(size - 1).raw, checkpoint)


def write_proof(path: Path, keys: Iterable[Record], one: Claim, other: Claim) -> Path:
    """In a folder, the file is named for what it holds, so that no proof replaces another."""
    records = tuple(dict.fromkeys(to_base64(record.raw) for record in keys))
    proof = ForkProof(format="forward-league/fork-proof@v1", keys=records, claims=(_text(one), _text(other)))
    data = proof.model_dump_json(indent=2).encode() + b"\n"
    if path.is_dir():
        path /= f"fork-{sha256(data).hexdigest()[:12]}.json"
    spare_keys(path)
    write_atomic(path, data)
    return path


def _text(claim: Claim) -> str:
    return (claim if isinstance(claim, Receipt) else claim.note).encode().decode()


def check_fork(proof: File, *, league_id: str | None = None) -> Outcome:
    """Check, offline, a proof that a league's operator keys signed two histories.

    Args:
        proof: A file that `verify` or `follow` wrote.
        league_id: The id of the league that the proof must be about, as 64 hex digits.

    Returns:
        An outcome that says which keys signed, and within how many records the histories differ.

    Raises:
        BadInput: The file cannot be read as a fork proof, or the id is malformed.
        Refused: The file proves no fork, or is about another league.
    """
    try:
        parsed = ForkProof.model_validate_json(read_bytes(Path(proof)))
    except ValidationError:
        raise BadInput(f"{proof} is not a fork proof. Give a file that `verify` or `follow` wrote.") from None
    try:
        lineage, claims, size = _check(parsed)
    except Corrupt as error:
        raise Refused(f"{proof} proves no fork: {error}.") from None
    address("", league_id).check_id(lineage.league)
    signers = [[record.number for record in lineage.signers(checkpoint_of(claim))] for claim in claims]
    return Outcome(
        f"This proves a fork of {lineage.origin}, league {lineage.league.hex()}: two signed checkpoints "
        f"disagree about its first {counted(size, 'record')}. {blame(lineage, *claims)}",
        changed=False,
        league_id=lineage.league.hex(),
        details={"fork": True, "origin": lineage.origin, "within": size, "keys_from_records": signers},
    )


def _check(proof: ForkProof) -> tuple[Lineage, list[Claim], int]:
    if not proof.keys:
        raise Corrupt("it lacks record 0")
    first, *later = (check_record(from_base64(text)) for text in proof.keys)
    lineage, claims = trace_keys(first, later), [parse_claim(text.encode()) for text in proof.claims]
    if not all(lineage.signers(checkpoint_of(claim)) for claim in claims):
        raise Corrupt("one of its checkpoints is not signed by an operator's key of this league")
    one, other = map(fixed_roots, claims)
    disputed = [size for size in one.keys() & other.keys() if size and one[size] != other[size]]
    if not disputed:
        raise Corrupt("its two checkpoints could belong to one history")
    return lineage, claims, min(disputed)


def blame(lineage: Lineage, *claims: Claim) -> str:
    """Whose doing a fork is. An old key may be in a thief's hands, and then it is not the operator's."""
    order = list(lineage.records.values())
    oldest = min(max(map(order.index, lineage.signers(checkpoint_of(claim)))) for claim in claims)
    whose = f"the operator's key from record {order[oldest].number}"
    if oldest == len(order) - 1:
        return f"Both are signed by {whose}."
    rotation = order[oldest + 1]
    fate = "retired" if rotation.statement.body["compromised_after"] is None else "reported stolen"
    return (
        f"One is signed by no later key than {whose}, which record {rotation.number} {fate}: "
        "whoever holds that key could have made it."
    )
