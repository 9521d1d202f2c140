"""Sentences as pages show them.

The command line's JSON holds the same sentences, with times and spans in the forms that programs read. So
pages reword them here.
"""

import re
from datetime import datetime

from markupsafe import Markup, escape

from league.config.times import DAY, parse_duration
from league.protocol.values import as_datetime, counted

_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
# An entry may be named "2d", so a span is known by the words before it.
_SPAN = re.compile(r"(stands? for |grace of only )(\d+[dhms])\b")
_DATE = re.compile(r"[A-Z][a-z]{2} \d\d? [A-Z][a-z]{2} \d{4}, [\d:]{5,8} UTC")
_CODE = re.compile(r"`([^`]*)`")
_SECOND_STOP = re.compile(r'(?<=[.!?\N{HORIZONTAL ELLIPSIS}]")\.$')
# The app's pattern, so that both link the same text.
_ADDRESS = re.compile(r'(https?://[^\s<>"]*[^\s<>".,;:!?)])')


def in_utc(time: int) -> str:
    """Such as `Fri 5 Jan 2024, 14:00 UTC`."""
    date = as_datetime(time)
    return f"{date:%a} {date.day} {date:%b %Y, %H:%M}{f':{date:%S}' if date.second else ''} UTC"


def duration(seconds: int) -> str:
    units = ((DAY, "day"), (3_600, "hour"), (60, "minute"), (1, "second"))
    return next(counted(seconds // size, unit) for size, unit in units if seconds % size == 0)


def prose(text: str) -> Markup:
    """With times and spans in words, and commands as code. What it quotes stays as its author wrote it."""
    ours, mark, quoted = text.partition('"')
    ours = _SPAN.sub(lambda found: found[1] + duration(parse_duration(found[2])), ours)
    ours = _DATE.sub(r'<span class="instant">\g<0></span>', str(escape(_INSTANT.sub(_instant, ours))))
    return Markup(_CODE.sub(r"<code>\1</code>", ours)) + mark + _SECOND_STOP.sub("", quoted)


def _instant(found: re.Match[str]) -> str:
    try:
        return in_utc(int(datetime.fromisoformat(found[0]).timestamp()))
    except ValueError:  # An asset's name may only look like a time.
        return found[0]


def linked(text: str) -> Markup:
    """An operator's own words, in which only web addresses become links."""
    link = Markup('<a href="{0}" rel="noreferrer">{0}</a>')
    parts = enumerate(_ADDRESS.split(text))
    return Markup().join(link.format(part) if place % 2 else part for place, part in parts)
