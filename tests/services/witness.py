"""A witness in this process, which signs whatever time it is told. Its methods are `litewitness`'s."""

import hashlib
import threading
from contextlib import contextmanager

from ledger import merkle
from ledger.anchors.cosignature import COSIGNATURE_V1, cosign
from ledger.anchors.witness import Witness
from ledger.checkpoint import parse_checkpoint, parse_hash
from ledger.keys import Signer
from ledger.note import NoteKey
from tests.services.loopback import serving


class WitnessDouble:
    """Set `time` to move its clock. While `status` is set, it answers that and `body` to everything."""

    def __init__(self, name, time):
        self.signer = Signer(hashlib.sha256(name.encode()).digest())
        self.key = NoteKey(name, self.signer.public, COSIGNATURE_V1)
        self.url = None
        self.time = time
        self.status, self.body = None, b""
        self.requests = []
        self.heads = {}
        self._log_keys = set()
        self._lock = threading.Lock()

    @property
    def witness(self):
        return Witness(self.key, self.url)

    def register(self, key):
        """Follow the log whose origin is the name of this `NoteKey`."""
        self.heads[key.name] = (0, b"")
        self.add_key(key)

    def add_key(self, key):
        self._log_keys.add(key)

    def remove_key(self, key):
        self._log_keys.remove(key)

    def answer(self, path, request):
        with self._lock:
            self.requests.append(request)
            if self.status is not None:
                return self.status, self.body
            return self._add(request) if path == "/add-checkpoint" else (404, b"")

    def _add(self, request):
        top, _, note = request.partition(b"\n\n")
        first, *proof = top.decode().split("\n")
        old = int(first.removeprefix("old "))
        origin, size, root, note = parse_checkpoint(note)
        if origin not in self.heads:
            return 404, b""
        if not any(note.signed_by(key) for key in self._log_keys if key.name == origin):
            return 403, b""
        if old > size:
            return 400, b""
        held, held_root = self.heads[origin]
        if old != held or (0 < old == size and root != held_root):
            return 409, f"{held}\n".encode()
        if old and not merkle.check_consistency(list(map(parse_hash, proof)), old, held_root, size, root):
            return 422, b""
        self.heads[origin] = (size, root)
        return 200, str(cosign(note.text, self.key.name, self.signer, self.time)).encode()


@contextmanager
def witness_double(name="witness.example/double", time=1_700_000_000):
    """Its key follows from its name."""
    double = WitnessDouble(name, time)
    with serving(double.answer) as double.url:
        yield double
