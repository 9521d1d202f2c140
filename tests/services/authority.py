"""A timestamp authority that is `openssl ts`, under a root and an intermediate of its own."""

import os
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from tests.outside import program
from tests.services.certificates import STAMPING, certify
from tests.services.loopback import serving, tool

SETTINGS = """\
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = chain.pem
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha1, sha256, sha384, sha512
ess_cert_id_alg = sha256
"""


class Authority:
    """Set `time` to stop its clock there; None is the real time. While `status` is set, it answers that.

    A policy trusts it with the line `#@ timestamp-roots file {root_file}`.
    """

    def __init__(self, folder, name, time, accuracy, years):
        self.folder = folder
        self.url = None
        self.time = time
        self.status = None
        self._openssl = program("openssl")
        self._lock = threading.Lock()
        if time is not None:
            self._clock()  # If libfaketime is missing, say so in the test's own thread.

        top = certify(f"{name} Root", issues=True, years=years)
        middle = certify(f"{name} Issuer", top, issues=True, usage=STAMPING, years=years)
        signer = certify(name, middle, usage=STAMPING, years=years)
        self.root, self.root_file = top.certificate, folder / "root.pem"
        self.root_file.write_bytes(top.pem)
        (folder / "chain.pem").write_bytes(middle.pem + top.pem)
        (folder / "signer.pem").write_bytes(signer.pem)
        (folder / "signer.key").write_bytes(signer.key_pem)
        (folder / "serial").write_text("01\n")
        (folder / "settings").write_text(SETTINGS + (f"accuracy = {accuracy}\n" if accuracy else ""))

    def openssl(self, *arguments, stdin=b"", clock=None):
        command, env = [self._openssl, *arguments], {**os.environ, **(clock or {})}
        done = subprocess.run(command, input=stdin, cwd=self.folder, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def reply(self, query):
        with self._lock:
            (self.folder / "query").write_bytes(query)
            return self.openssl(
                "ts", "-reply", "-config", "settings", "-queryfile", "query", clock=self._clock()
            )

    def stamp(self, data, hash_name="sha256"):
        """A token made by OpenSSL alone, from query to reply."""
        return self.reply(self.openssl("ts", "-query", "-cert", f"-{hash_name}", stdin=data))

    def answer(self, _, query):
        return (self.status, b"") if self.status else (200, self.reply(query))

    def _clock(self):
        if self.time is None:
            return None
        return {
            "LD_PRELOAD": str(tool("libfaketime/usr/lib/*/faketime/libfaketime.so.1")),
            "FAKETIME": f"{datetime.fromtimestamp(self.time, UTC):%Y-%m-%d %H:%M:%S}",
            "TZ": "UTC",
        }


@contextmanager
def timestamp_authority(name="Test Authority", time=None, accuracy=None, years=(1990, 2090)):
    """`accuracy` is in OpenSSL's words, such as `secs:1, millisecs:500`."""
    with tempfile.TemporaryDirectory() as folder:
        authority = Authority(Path(folder), name, time, accuracy, years)
        with serving(authority.answer) as authority.url:
            yield authority
