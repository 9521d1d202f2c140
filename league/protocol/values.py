"""Names, text, numbers and times, as the log holds them and as messages show them."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import islice
from typing import Annotated

from pydantic import AfterValidator, Field

from league.errors import BadInput
from league.protocol.limits import MAX_REASON, MAX_ROUNDS
from ledger.limits import MAX_TIME

# These classes list code points, because Unicode's own classes differ between versions.
NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
NAME_RULE = "a name has 1 to 64 of A-Z, a-z, 0-9, dot, dash and underscore, and starts with a letter or digit"
ORIGIN = r"^[!-*,-~]{1,200}$"
PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"
_POSITIVE = r"(?:[1-9][0-9]{0,29}(?:\.[0-9]{0,39}[1-9])?|0\.[0-9]{0,39}[1-9])"

Name = Annotated[str, Field(pattern=NAME)]
"""Of a season, an entrant or an entry. Two that differ only in case may not both exist."""

Asset = Annotated[str, Field(pattern=PRINTABLE, min_length=1, max_length=64)]
Text = Annotated[str, Field(pattern=PRINTABLE, max_length=MAX_REASON)]
Reason = Annotated[Text, Field(min_length=1)]
RoundNumber = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]
Seconds = Annotated[int, Field(ge=0, le=MAX_TIME)]
Nonce = Annotated[bytes, Field(min_length=24, max_length=24)]

Positive = Annotated[str, Field(pattern=f"^{_POSITIVE}$")]
Number = Annotated[str, Field(pattern=f"^(?:0|-?{_POSITIVE})$")]
"""A decimal in its canonical form: no exponent, no plus sign and no needless zero."""

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def between(low: str, high: str) -> AfterValidator:
    def check(number: str) -> str:
        if not Decimal(low) <= Decimal(number) <= Decimal(high):
            raise ValueError(f"must be from {low} to {high}, not {number}")
        return number

    return AfterValidator(check)


def format_decimal(number: Decimal | float) -> str:
    """The `Number` for a value. A float stands for the shortest decimal that reads back as it."""
    text = f"{Decimal(str(number)):f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text) if number else "0"


def is_name(text: str) -> bool:
    return re.fullmatch(NAME, text) is not None


def reason_text(text: str) -> str:
    """An operator's reason, on one line."""
    line = " ".join(text.split())
    if (
        not 0 < len(line) <= MAX_REASON
        or not re.fullmatch(PRINTABLE, line)
        or re.search("[\ud800-\udfff]", line)
    ):
        raise BadInput(f"--reason needs 1 to {MAX_REASON:,} characters, and no control characters.")
    return line


def as_datetime(time: int) -> datetime:
    return EPOCH + timedelta(seconds=min(time, MAX_TIME))


def show_time(time: int) -> str:
    return as_datetime(time).isoformat().replace("+00:00", "Z")


def shown_time(time: int | None) -> str | None:
    return None if time is None else show_time(time)


def show_rounds(numbers: Iterable[int]) -> str:
    """Such as `round 3`, or `rounds 1 to 4, 7`."""
    runs: list[list[int]] = []
    for number in (ordered := sorted(set(numbers))):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    listed = ", ".join(f"{first}" if first == last else f"{first} to {last}" for first, last in runs)
    return f"round{'s' if len(ordered) > 1 else ''} {listed}"


def show_span(records: Sequence[int]) -> str:
    """Consecutive records as `--accept` takes them: `7`, or `7-12`."""
    return f"{records[0]}-{records[-1]}" if len(records) > 1 else f"{records[0]}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Collection[str], most: int = 5) -> str:
    """Such as `a, b, c and 7 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(islice(names, most)) + more
