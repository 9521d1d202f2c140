"""Asking an RFC 3161 timestamp authority for a token. It learns only a hash of the bytes."""

from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

from ledger.anchors.timestamp import MAX_TOKEN_BYTES, parse_token
from ledger.errors import BadInput, Corrupt, Unavailable
from ledger.request import PATIENCE_SECONDS, post


def request_token(url: str, data: bytes, *, patience: float = PATIENCE_SECONDS) -> bytes:
    """A fresh token about `data`. Whether its signer is to be believed is for `check_token` to say."""
    if not data:
        raise BadInput("there is nothing to timestamp. Give at least one byte.")
    request = TimestampRequestBuilder(data, HashAlgorithm.SHA256, nonce=True, cert_req=True).build()
    headers = {"Content-Type": "application/timestamp-query"}
    reply = post(url, request.as_bytes(), headers, MAX_TOKEN_BYTES, patience)
    try:
        if reply.status != 200:
            raise Corrupt(f"it answered {reply.status}")
        token = parse_token(reply.body)
        if not token.is_about(data):
            raise Corrupt("its timestamp is about something else")
        if token.nonce != request.nonce:
            raise Corrupt("its timestamp answers another request")
    except Corrupt as fault:
        raise Unavailable(f"no timestamp from {url}: {fault}. Check the address, or try later.") from None
    return reply.body
