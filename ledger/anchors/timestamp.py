"""RFC 3161 timestamp tokens, checked offline.

A token here is the authority's whole DER reply, as `openssl ts -verify -in` takes it. Only the verifier's
roots confer trust: the certificates inside a token are mere candidates for the path to one. The path is
checked at the token's own time, so a token outlives its certificate. Revocation is not checked.
"""

import hashlib
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, NamedTuple

from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.x509.oid import ExtendedKeyUsageOID
from rfc3161_client import (
    PKIStatus,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from ledger.anchors.roots import plain_name
from ledger.errors import Corrupt, LeagueError
from ledger.limits import MAX_TIME

MAX_TOKEN_BYTES = 32 * 2**10
"""Public authorities send 4 to 8 KiB."""

_HASHES = {
    "2.16.840.1.101.3.4.2.1": "sha256",
    "2.16.840.1.101.3.4.2.2": "sha384",
    "2.16.840.1.101.3.4.2.3": "sha512",
}
_MAY_STAMP = {ExtendedKeyUsageOID.TIME_STAMPING, ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE}


class Untrusted(Corrupt):
    """No root of the verifier's vouches for the token's signer. The token proves nothing to her."""


class Token(NamedTuple):
    """What a token claims. Nothing here is believed until `check_signer` has passed."""

    hash_name: str
    digest: bytes
    nonce: int | None
    time: int
    accuracy: int
    """In seconds, rounded up. Zero if the authority states none."""
    authority: str
    response: TimeStampResponse

    def is_about(self, data: bytes) -> bool:
        return hashlib.new(self.hash_name, data).digest() == self.digest


class Stamp(NamedTuple):
    authority: str
    time: int
    """What the authority's clock showed, cut to the second."""
    existed_by: int
    """The bytes existed by this instant, however slow that clock was within its stated accuracy."""


def check_token(raw: bytes, data: bytes, roots: Sequence[x509.Certificate]) -> Stamp:
    token = parse_token(raw)
    if not token.is_about(data):
        raise Corrupt("the timestamp is about something else")
    check_signer(token, roots)
    return Stamp(token.authority, token.time, token.time + token.accuracy + 1)


def parse_token(raw: bytes) -> Token:
    if len(raw) > MAX_TOKEN_BYTES:
        raise Corrupt(f"a timestamp holds at most {MAX_TOKEN_BYTES:,} bytes")
    with _reading():
        response = decode_timestamp_response(_sort_certificates(raw))
        if response.status != PKIStatus.GRANTED:
            raise Corrupt(f"the authority granted no timestamp (status {response.status})")
        info = response.tst_info
        hash_name = _HASHES.get(info.message_imprint.hash_algorithm.dotted_string)
        if hash_name is None:
            raise Corrupt("the timestamp is over a hash other than SHA-256, SHA-384 or SHA-512")
        accuracy = 0
        if stated := info.accuracy:
            micros = 1000 * (stated.millis or 0) + (stated.micros or 0)
            accuracy = (stated.seconds or 0) + math.ceil(micros / 10**6)
        time = math.floor(info.gen_time.timestamp())
        if not 0 < time < MAX_TIME - accuracy:
            raise Corrupt("the timestamp gives no usable time")
        authority = plain_name(_signer(response))
        return Token(hash_name, info.message_imprint.message, info.nonce, time, accuracy, authority, response)


def check_signer(token: Token, roots: Sequence[x509.Certificate]) -> None:
    """Check the signature, and that a path of timestamping certificates leads from it to one of `roots`."""
    untrusted = Untrusted(
        f"the timestamp's authority, {token.authority}, leads to no trusted root at its time"
    )
    if not roots:
        raise untrusted
    with _reading():
        try:
            VerifierBuilder(roots=list(roots)).build().verify(token.response, token.digest)
        except VerificationError as error:
            # OpenSSL's words are all that tells a bad path from a bad signature. Either is refused.
            if "certificate verify error" in str(error):
                raise untrusted from None
            raise Corrupt(f"the timestamp is not validly signed by {token.authority}") from None


def _signer(response: TimeStampResponse) -> x509.Certificate:
    signed = response.signed_data
    certificates = [x509.load_der_x509_certificate(der) for der in signed.certificates]
    serials = [signer.serial_number for signer in signed.signer_infos]
    # With two candidates, the usage might be read from one and the signature checked by the other.
    found = [one for one in certificates if [one.serial_number] == serials]
    if len(found) != 1:
        raise Corrupt("the timestamp does not have exactly one signer, with exactly one certificate")
    if ExtendedKeyUsageOID.TIME_STAMPING not in (_usages(found[0]) or ()):
        raise Corrupt(f"the certificate of {plain_name(found[0])} is not for timestamping")
    # OpenSSL would let an issuer that is confined to web servers or mail appoint a timestamp authority.
    for one in certificates:
        if (usages := _usages(one)) is not None and not usages & _MAY_STAMP:
            raise Corrupt(f"the certificate of {plain_name(one)} may not vouch for timestamps")
    return found[0]


def _usages(certificate: x509.Certificate) -> set[x509.ObjectIdentifier] | None:
    try:
        return set(certificate.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value)
    except x509.ExtensionNotFound:
        return None


@contextmanager
def _reading() -> Iterator[None]:
    """The parsers raise many kinds of error, and a panic in their Rust is not even an `Exception`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They would print remarks on odd certificates.
            yield
    except LeagueError:
        raise
    except BaseException as error:
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise Corrupt("the timestamp is not a well-formed RFC 3161 reply") from None
        raise


@asn1.sequence
class _SignedData:
    version: int
    digest_algorithms: asn1.TLV
    content: asn1.TLV
    certificates: Annotated[list[asn1.TLV] | None, asn1.Implicit(0)]
    revocations: Annotated[list[asn1.TLV] | None, asn1.Implicit(1)]
    signers: asn1.TLV


@asn1.sequence
class _ContentInfo:
    kind: x509.ObjectIdentifier
    signed: Annotated[_SignedData, asn1.Explicit(0)]


@asn1.sequence
class _Response:
    status: asn1.TLV
    token: _ContentInfo | None


def _sort_certificates(raw: bytes) -> bytes:
    """DER wants this set sorted, and DigiCert does not sort it. No signature covers its order."""
    response = asn1.decode_der(_Response, raw)
    if response.token and response.token.signed.certificates:
        response.token.signed.certificates.sort(key=asn1.encode_der)
    return asn1.encode_der(response)
