"""One POST to a service that may be down, slow or hostile. It ends in bounded time and memory."""

import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

import httpx

from ledger.errors import BadInput, Unavailable

PATIENCE_SECONDS = 10.0


class Reply(NamedTuple):
    status: int
    body: bytes


def post(url: str, body: bytes, media_type: str, limit: int, patience: float) -> Reply:
    """httpx limits each wait and not their sum, so the exchange runs in a thread that can be left behind."""
    outcome: Future[Reply] = Future()

    def work() -> None:
        try:
            outcome.set_result(_post(url, body, media_type, limit, patience))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return outcome.result(patience)
    except (TimeoutError, httpx.TimeoutException):
        raise Unavailable(f"{url} did not answer within {patience:g} seconds. Try later.") from None
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
        raise BadInput(f"{url!r} is not a valid address. Give one that starts with https://.") from None
    except httpx.HTTPError as error:
        raise Unavailable(f"cannot reach {url}: {error}. Check the address, or try later.") from None


def _post(url: str, body: bytes, media_type: str, limit: int, patience: float) -> Reply:
    give_up, data = time.monotonic() + patience, bytearray()
    headers = {"Content-Type": media_type, "Accept-Encoding": "identity"}
    # Redirects are not followed and nothing is decompressed: only the given address is spoken to,
    # and a small reply cannot swell.
    with httpx.stream("POST", url, content=body, headers=headers, timeout=patience) as reply:
        for chunk in reply.iter_raw():
            data += chunk
            if len(data) > limit:
                raise Unavailable(f"{url} answered with more than {limit:,} bytes. Check the address.")
            if time.monotonic() > give_up:
                raise TimeoutError
        return Reply(reply.status_code, bytes(data))
