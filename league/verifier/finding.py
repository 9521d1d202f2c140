"""The answer to one of a verifier's questions."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Finding(NamedTuple):
    """A question whose answer is no raises `Refused` instead, with an `index` if a record is to blame."""

    status: str
    says: str
    details: Mapping[str, Any] = {}
    """Further keys of the JSON document."""
