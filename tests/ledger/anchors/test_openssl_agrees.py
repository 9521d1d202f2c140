"""`openssl ts` checks the tokens of the tests' own authority, and we check the tokens that it makes."""

import subprocess
import time

import pytest

from ledger.anchors.authority import request_token
from ledger.anchors.timestamp import check_token
from tests.outside import program
from tests.services.authority import POLICY, timestamp_authority
from tests.services.loopback import serving

DATA = b"a checkpoint\n"
SETTINGS = f"""\
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = signer.pem
signer_key = signer.pem
certs = chain.pem
signer_digest = sha256
default_policy = {POLICY}
digests = sha256
ess_cert_id_alg = sha256
accuracy = secs:1, millisecs:500
"""


@pytest.fixture
def openssl_ts(tmp_path):
    """Runs `openssl ts` with these flags, beside these files."""
    openssl = program("openssl")

    def run(flags, files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        done = subprocess.run([openssl, "ts", *flags.split()], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    return run


@pytest.mark.parametrize("clock", [None, 1_104_537_600], ids=["now", "2005"])
def test_openssl_verifies_a_token_of_our_authority(openssl_ts, clock):
    with timestamp_authority(time=clock, accuracy={"seconds": 1, "millis": 500}) as authority:
        token, root = request_token(authority.url, DATA), authority.root_file.read_bytes()
    said = openssl_ts(
        "-verify -in token -data data -CAfile root", {"token": token, "data": DATA, "root": root}
    )
    assert b"Verification: OK" in said


def test_we_verify_a_token_that_openssl_makes(openssl_ts):
    with timestamp_authority() as authority:
        signer, middle, top = authority.chain
    files = {
        "settings": SETTINGS.encode(),
        "serial": b"01\n",
        "signer.pem": signer.pem + signer.key_pem,
        "chain.pem": middle.pem + top.pem,
    }

    def answer(_, query):
        return 200, openssl_ts("-reply -config settings -queryfile query", files | {"query": query})

    before = int(time.time())
    with serving(answer) as url:
        stamp = check_token(request_token(url, DATA), DATA, [top.certificate])
    assert before <= stamp.time <= time.time()
    assert stamp == ("Test Authority", stamp.time, stamp.time + 3)
