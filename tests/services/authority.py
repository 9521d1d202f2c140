"""An RFC 3161 timestamp authority with a clock that tests set, and a root and an intermediate of its own."""

import hashlib
import secrets
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from asn1crypto import cms, tsp, x509
from cryptography.hazmat.primitives.asymmetric.ec import ECDSA
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

from tests.services.certificates import STAMPING, certify
from tests.services.loopback import serving

POLICY = "1.2.3.4.1"


class Authority:
    """Set `time` to stop its clock there; None is the real time. While `status` is set, it answers that.

    A policy trusts it with the line `#@ timestamp-roots file {root_file}`.
    """

    def __init__(self, folder, name, time, accuracy, years):
        self.url = None
        self.time = time
        self.status = None
        self._accuracy = accuracy

        top = certify(f"{name} Root", issues=True, years=years)
        middle = certify(f"{name} Issuer", top, issues=True, usage=STAMPING, years=years)
        self.chain = (certify(name, middle, usage=STAMPING, years=years), middle, top)
        self.root, self.root_file = top.certificate, folder / "root.pem"
        self.root_file.write_bytes(top.pem)

    def stamp(self, data, hash_name="sha256", chain=None):
        """A token about `data`. The first of `chain` signs it, whether or not it is fit to."""
        digest = hashlib.new(hash_name, data).digest()
        imprint = {"hash_algorithm": {"algorithm": hash_name}, "hashed_message": digest}
        return _signed(self._info(imprint, None), chain or self.chain)

    def answer(self, _, query):
        if self.status:
            return self.status, b""
        request = tsp.TimeStampReq.load(query, strict=True)
        return 200, _signed(self._info(request["message_imprint"], request["nonce"].native), self.chain)

    def _info(self, imprint, nonce):
        now = int(time.time() if self.time is None else self.time)
        return tsp.TSTInfo(
            {
                "version": "v1",
                "policy": POLICY,
                "message_imprint": imprint,
                "serial_number": secrets.randbits(64),
                "gen_time": datetime.fromtimestamp(now, UTC),
                "accuracy": self._accuracy,
                "nonce": nonce,
            }
        )


def _signed(info, chain):
    """The reply that grants `info`, as CMS signed data (RFC 5652) that names its signer (RFC 5816)."""
    certificates = [x509.Certificate.load(each.certificate.public_bytes(Encoding.DER)) for each in chain]
    own = certificates[0]
    attributes = cms.CMSAttributes(
        [
            {"type": "content_type", "values": ["tst_info"]},
            {"type": "message_digest", "values": [hashlib.sha256(info.dump()).digest()]},
            {"type": "signing_certificate_v2", "values": [{"certs": [{"cert_hash": own.sha256}]}]},
        ]
    )
    signer = {
        "version": "v1",
        "sid": {"issuer_and_serial_number": {"issuer": own.issuer, "serial_number": own.serial_number}},
        "digest_algorithm": {"algorithm": "sha256"},
        "signed_attrs": attributes,
        "signature_algorithm": {"algorithm": "sha256_ecdsa"},
        "signature": chain[0].key.sign(attributes.dump(), ECDSA(SHA256())),
    }
    signed = {
        "version": "v3",
        "digest_algorithms": [{"algorithm": "sha256"}],
        "encap_content_info": {"content_type": "tst_info", "content": info},
        "certificates": certificates,
        "signer_infos": [signer],
    }
    token = {"content_type": "signed_data", "content": signed}
    return tsp.TimeStampResp({"status": {"status": "granted"}, "time_stamp_token": token}).dump()


@contextmanager
def timestamp_authority(name="Test Authority", time=None, accuracy=None, years=(1990, 2090)):
    """`accuracy` is in the RFC's words, such as `{"seconds": 1, "millis": 500}`."""
    with tempfile.TemporaryDirectory() as folder:
        authority = Authority(Path(folder), name, time, accuracy, years)
        with serving(authority.answer) as authority.url:
            yield authority
