"""Receipts: C2SP proofs (c2sp.org/tlog-proof) whose `extra` line carries the record itself."""

from typing import NamedTuple

from ledger import merkle
from ledger.checkpoint import Checkpoint, parse_checkpoint, parse_count, parse_hash
from ledger.errors import Corrupt
from ledger.limits import MAX_PROOF_BYTES
from ledger.note import from_base64, to_base64

HEADER = "c2sp.org/tlog-proof@v1"


class Receipt(NamedTuple):
    number: int
    """The record's index."""
    record: bytes
    proof: tuple[bytes, ...]
    checkpoint: Checkpoint

    def encode(self) -> bytes:
        lines = [
            HEADER,
            f"extra {to_base64(self.record)}",
            f"index {self.number}",
            *map(to_base64, self.proof),
        ]
        return "\n".join([*lines, "", ""]).encode() + self.checkpoint.note.encode()


def make_receipt(hashes: merkle.Hashes, index: int, record: bytes, checkpoint: Checkpoint) -> Receipt:
    """The proof is made for the checkpoint's size, however far the log has grown since."""
    return Receipt(index, record, tuple(merkle.prove_inclusion(hashes, index, checkpoint.size)), checkpoint)


def parse_receipt(raw: bytes) -> Receipt:
    """Read a receipt, and check that its record is in its checkpoint. The signer is not checked."""
    if len(raw) > MAX_PROOF_BYTES:
        raise Corrupt(f"a receipt holds at most {MAX_PROOF_BYTES:,} bytes")
    top, _, note = raw.partition(b"\n\n")
    match [line.split(" ") for line in top.decode("ascii", "replace").split("\n")]:
        case [[header], ["extra", record], ["index", index], *rest] if header == HEADER:
            proof = tuple(parse_hash(" ".join(words)) for words in rest)
            receipt = Receipt(parse_count(index), from_base64(record), proof, parse_checkpoint(note))
        case _:
            raise Corrupt(f"it does not start with {HEADER}, an extra line and an index line")
    leaf, checkpoint = merkle.leaf_hash(receipt.record), receipt.checkpoint
    if not merkle.check_inclusion(receipt.proof, receipt.number, leaf, checkpoint.size, checkpoint.root):
        raise Corrupt("its proof does not lead from its record to its checkpoint")
    return receipt
