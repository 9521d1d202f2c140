"""The real `litewitness`, with an ssh-agent of its own to hold its key. It signs the real time."""

import base64
import hashlib
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from ledger.anchors.cosignature import COSIGNATURE_V1
from ledger.anchors.witness import Witness
from ledger.note import NoteKey
from tests.outside import program
from tests.services.loopback import free_port, running, tool


@dataclass(frozen=True)
class Litewitness:
    key: NoteKey
    url: str
    database: Path

    @property
    def witness(self):
        return Witness(self.key, self.url)

    def register(self, key):
        """Follow the log whose origin is the name of this `NoteKey`."""
        self._control("add-log", "-origin", key.name)
        self.add_key(key)

    def add_key(self, key):
        self._control("add-key", "-origin", key.name, "-key", str(key))

    def remove_key(self, key):
        self._control("del-key", "-origin", key.name, "-key", str(key))

    def _control(self, command, *arguments):
        control = tool("torchwood/usr/bin/witnessctl")
        subprocess.run([control, command, "-db", self.database, *arguments], check=True, capture_output=True)


@contextmanager
def litewitness(name="witness.example/real"):
    binary, secret, port = tool("torchwood/usr/bin/litewitness"), Ed25519PrivateKey.generate(), free_port()
    with ExitStack() as stack:
        # Not pytest's folder, whose path can be too long for a Unix socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        agent, database, output = folder / "agent", folder / "witness.db", folder / "output"
        log = stack.enter_context(output.open("wb"))

        process = stack.enter_context(
            running(program("ssh-agent"), "-D", "-a", agent, stdout=log, stderr=log)
        )
        _wait(process, output, socket.AF_UNIX, str(agent))
        subprocess.run(
            [program("ssh-add"), "-q", "-"],
            input=secret.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()),
            env={**os.environ, "SSH_AUTH_SOCK": str(agent)},
            check=True,
        )

        flags = ["-name", name, "-db", database, "-ssh-agent", agent, "-key", _fingerprint(secret)]
        process = stack.enter_context(running(binary, *flags, "-listen", f"127.0.0.1:{port}", stderr=log))
        _wait(process, output, socket.AF_INET, ("127.0.0.1", port))
        key = NoteKey(name, secret.public_key().public_bytes_raw(), COSIGNATURE_V1)
        yield Litewitness(key, f"http://127.0.0.1:{port}", database)


def _fingerprint(secret):
    blob = base64.b64decode(
        secret.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).split()[1]
    )
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")


def _wait(process, output, family, address):
    give_up = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < give_up:
        with socket.socket(family) as probe:
            if probe.connect_ex(address) == 0:
                return
        time.sleep(0.01)
    raise RuntimeError(f"{process.args[0]} did not start: {output.read_text()}")
