"""Certificates for made-up timestamp authorities."""

from datetime import UTC, datetime
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

STAMPING = ExtendedKeyUsageOID.TIME_STAMPING


class Holder(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @property
    def pem(self):
        return self.certificate.public_bytes(Encoding.PEM)

    @property
    def key_pem(self):
        return self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def certify(name, issuer=None, *, issues=False, usage=None, critical=True, years=(1990, 2090), serial=None):
    """A new key and its certificate, valid from New Year to New Year. With no issuer, it signs itself."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    builder = x509.CertificateBuilder(
        issuer_name=issuer.certificate.subject if issuer else subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=serial or x509.random_serial_number(),
    )
    builder = builder.not_valid_before(datetime(years[0], 1, 1, tzinfo=UTC))
    builder = builder.not_valid_after(datetime(years[1], 1, 1, tzinfo=UTC))
    builder = builder.add_extension(x509.BasicConstraints(issues, None), critical=True)
    if usage:
        builder = builder.add_extension(x509.ExtendedKeyUsage([usage]), critical)
    return Holder(builder.sign(issuer.key if issuer else key, SHA256()), key)
