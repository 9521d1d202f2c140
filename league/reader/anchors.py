"""The anchors that a log holds, and the checkpoints that they are over."""

from collections.abc import Iterator
from contextlib import suppress

from league.errors import Corrupt
from league.protocol.events import AnchorRecorded, read_event
from league.reader.replay import Snapshot, mentioning
from ledger import merkle
from ledger.anchors.cosignature import cosigned_at
from ledger.checkpoint import checkpoint_text
from ledger.note import Note, NoteKey, parse_signature


def newest_anchors(log: Snapshot, *words: str) -> Iterator[AnchorRecorded]:
    """Those whose bytes hold all these words, newest first."""
    for start in reversed(range(0, log.head.size, merkle.WIDTH)):
        stop = min(start + merkle.WIDTH, log.head.size)
        for record in reversed([*mentioning(log, AnchorRecorded.kind, *words, start=start, stop=stop)]):
            if isinstance(event := read_event(record.statement), AnchorRecorded):
                yield event


def text_at(log: Snapshot, size: int) -> str:
    """What an anchor of this size is over: a checkpoint's text, made afresh from the log's own tree."""
    return checkpoint_text(log.state.league.origin, size, merkle.root(log.hashes, size))


def cosigned_note(anchor: AnchorRecorded, text: str) -> Note:
    """With the anchor's evidence as its one signature line, which is not checked here."""
    return Note(text, (parse_signature(anchor.evidence.decode(errors="replace").removesuffix("\n")),))


def last_cosigned(log: Snapshot, key: NoteKey) -> int:
    """The size of the last checkpoint that the log shows a witness to have cosigned, or 0."""
    for anchor in newest_anchors(log, "cosignature", key.name):
        text = text_at(log, anchor.size)
        with suppress(Corrupt):
            if cosigned_at(cosigned_note(anchor, text), key):
                return anchor.size
    return 0
