"""The libraries that a manifest pins. A pin is a name and one version, and can say nothing else to uv."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

MAX_PINS = 256

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,98}[A-Za-z0-9])?"
_VERSION = r"(?:N!)?N(?:\.N){0,7}(?:(?:a|b|rc)N)?(?:\.postN)?(?:\.devN)?".replace("N", "[0-9]{1,18}")
PIN = re.compile(f"{_NAME}=={_VERSION}")


def library_of(pin: str) -> str:
    """Its name, as an index spells it (PEP 503)."""
    return re.sub(r"[-_.]+", "-", pin.partition("==")[0]).lower()


def _exact(given: str) -> str:
    if not PIN.fullmatch(pin := re.sub(" *== *", "==", given[:400], count=1)):
        raise ValueError(
            f'the pin "{given[:80]}" is not a name and one version, as "pandas==2.2.3" is. Ranges, extras, '
            "URLs, paths and options are not taken"
        )
    return pin


def _distinct(pins: list[str]) -> list[str]:
    names = list(map(library_of, pins))
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the library {twice[0]} is pinned twice. Keep one")
    return pins


Pins = Annotated[
    list[Annotated[str, AfterValidator(_exact)]], Field(max_length=MAX_PINS), AfterValidator(_distinct)
]
