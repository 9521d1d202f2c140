"""Vectors: one more record for a golden league, with a checkpoint over it, labelled by outcome."""

from league.protocol import events
from league.protocol.boards import format_board
from league.store.access import read_league
from ledger import merkle
from ledger.checkpoint import sign_checkpoint
from ledger.hashing import blob_digest
from ledger.records import format_record
from tests.forger import operator_of, signed


class NextRecord:
    def __init__(self, world):
        self.world, self.operator = world, operator_of(world)
        with read_league(world.folder) as log:
            self.head, self.origin = log.head, log.state.league.origin
            self.leaves = [merkle.leaf_hash(raw) for raw in log.raw_records(0, log.head.size)]

    def board(self, season):
        """The latest that is signed."""
        with read_league(self.world.folder) as log:
            return log.archive.board(log.state.season(season)[0].board.digest)

    def record(self, event, by=None, at=None, place=None, **changes):
        time = int(at.timestamp()) if at else self.head.time
        return format_record(signed(self.world, event, by, **changes), place or self.head, time)

    def vector(self, name, outcome, raw, *blobs, signer=None, blame=True, opened=None):
        """`outcome` is `valid`, or the check that must fail. `opened` is another, for a holder of keys."""
        tree = merkle.Tree()
        for leaf in (*self.leaves, merkle.leaf_hash(raw)):
            tree.add(leaf)
        root = merkle.root(tree.hashes, tree.size)
        checkpoint = sign_checkpoint(self.origin, tree.size, root, [signer or self.operator])
        return {
            "name": name,
            "outcome": outcome,
            **({"opened": opened} if opened else {}),
            "index": self.head.size if blame and (opened or outcome) != "valid" else None,
            "record": raw.hex(),
            "blobs": [blob.hex() for blob in blobs],
            "checkpoint": checkpoint.note.encode().decode(),
        }

    def publishing(self, name, outcome, board, **more):
        blob = format_board(board)
        event = events.BoardPublished(season=board.season, board=blob_digest(blob))
        return self.vector(name, outcome, self.record(event), blob, **more)
