"""Vectors: one more record for the golden league, with a checkpoint over it, labelled by outcome."""

from league.config.keys import read_keys
from league.protocol import events
from league.protocol.boards import format_board
from league.protocol.commitments import commit, decision_context
from league.store.access import read_league
from ledger import codec, merkle
from ledger.checkpoint import sign_checkpoint
from ledger.hashing import ZERO, blob_digest
from ledger.keys import Signer
from ledger.records import Statement, format_record, sign
from tests.forger import HALF_IN_AAA, NONCE, SALT, operator_of, signed
from tests.world import after, deadline


def make_vectors(world):
    """`outcome` is `valid`, or the check that must fail. `index` is the record to blame, if one is."""
    with read_league(world.folder) as log:
        head, origin = log.head, log.state.league.origin
        board = log.archive.board(log.state.season("spring")[0].board.digest)
        leaves = [merkle.leaf_hash(raw) for raw in log.raw_records(0, head.size)]
    operator, retired = operator_of(world), Signer(read_keys(world.folder / "private/operator.key").previous)

    def vector(name, outcome, raw, *blobs, signer=operator, blame=True):
        tree = merkle.Tree()
        for leaf in (*leaves, merkle.leaf_hash(raw)):
            tree.add(leaf)
        checkpoint = sign_checkpoint(origin, tree.size, merkle.root(tree.hashes, tree.size), [signer])
        return {
            "name": name,
            "outcome": outcome,
            "index": head.size if blame and outcome != "valid" else None,
            "record": raw.hex(),
            "blobs": [blob.hex() for blob in blobs],
            "checkpoint": checkpoint.note.encode().decode(),
        }

    def record(event, by=None, at=None, place=head, **changes):
        return format_record(
            signed(world, event, by, **changes), place, int(at.timestamp()) if at else head.time
        )

    def edited(change):
        value = codec.decode(good)
        change(value)
        return codec.encode(value)

    def publishing(name, rows):
        blob = format_board(board._replace(rows=rows))
        return vector(
            name, "boards", record(events.BoardPublished(season="spring", board=blob_digest(blob))), blob
        )

    about = {"season": "summer", "entry": "ada"}
    context = decision_context(bytes.fromhex(world.id), "summer", "ada", 2, 1, NONCE)
    sealed = {"commitment": commit(context, SALT, HALF_IN_AAA), "nonce": NONCE, "sealed": b"", "escrow": b"x"}
    decision = events.DecisionCommitted(**about, **sealed, round=2, revision=1)
    reveal = events.DecisionRevealed(**about, round=1, salt=SALT, decision=HALF_IN_AAA)
    ruling = events.Ruling(season="summer", ruling=events.Cancel(act="cancel"), reason="A vector.")
    unknown = Statement(**signed(world, ruling).statement.model_dump() | {"kind": "prize-paid"})
    good, first, second = record(decision, "ada"), *board.rows[:2]
    return [
        vector("a decision in time", "valid", good),
        vector("a ruling", "valid", record(ruling)),
        vector("a trailing byte", "log", good + b"\0"),
        vector("a float", "log", edited(lambda value: value.update(time=float(head.time)))),
        vector("a key too many", "log", edited(lambda value: value.update(note=""))),
        vector("a forged signature", "log", edited(lambda value: value["statement"]["body"].update(round=1))),
        vector("a broken chain", "log", record(decision, "ada", place=head._replace(hash=ZERO))),
        vector("a wrong index", "log", record(decision, "ada", place=head._replace(size=0))),
        vector("time running back", "log", record(decision, "ada", at=deadline(1))),
        vector("a ruling signed for another place", "log", record(ruling, after=ZERO)),
        vector("an unknown kind", "log", format_record(sign(unknown, operator), head, head.time)),
        vector("a missing blob", "log", record(events.BoardPublished(season="spring", board=ZERO))),
        vector("a checkpoint by the retired key alone", "log", good, signer=retired, blame=False),
        vector("a decision at its deadline", "rules", record(decision, "ada", at=deadline(17))),
        vector("a decision for a rival", "rules", record(decision, "bo")),
        vector("a decision for another league", "rules", record(decision, "ada", league=ZERO)),
        vector("a reveal that does not match", "rules", record(reveal, at=after(16))),
        vector("a ruling by the retired key", "rules", record(ruling, retired)),
        vector("a ruling by an entrant", "rules", record(ruling, "ada")),
        publishing("a dropped entry", board.rows[:-1]),
        publishing(
            "a wrong position", (second._replace(position=1), first._replace(position=2), *board.rows[2:])
        ),
    ]
