"""What an endpoint's refusal means. Servers share no form for errors, so their text is searched.

No server or model is known by name: a request goes out as it was made, and is amended only once refused.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ledger.request import Reply

Request = dict[str, Any]

LONGEST_PAUSE = 60.0


class Amendment(NamedTuple):
    setting: str
    complaint: str
    """A pattern for the refusal that calls for it."""
    renamed: str | None = None
    """None leaves the setting out."""
    by_value: bool = False
    """Whether the server may take other values, so that only this one is to be remembered."""
    beside: tuple[str, float] | None = None
    """Another setting and its value, with which this one stays as it is."""


# A server may pass over a name that it does not know. So a setting is renamed only if the server itself
# offers the new name, or shows that it refuses unknown ones. The token limit is never left out.
_AMENDMENTS = (
    Amendment("max_tokens", r"\bmax_completion_tokens\b", "max_completion_tokens"),
    Amendment("temperature", "top_p must be 1", by_value=True, beside=("top_p", 1)),
    Amendment("temperature", r"\btemperature\b", by_value=True),
    Amendment("seed", r"extra_forbidden.{0,80}\bseed\b", "random_seed"),
    Amendment("seed", r"\bseed\b"),
    Amendment("random_seed", r"\brandom_seed\b"),
)


class Fix(NamedTuple):
    """An amendment that one model needs."""

    model: str
    amendment: Amendment
    value: object


def amended(request: Request, fixes: frozenset[Fix]) -> tuple[Request, tuple[str, ...]]:
    """The request to send, and the names of the settings that it lacks."""
    sent, asked_as, ignored = dict(request), {}, []
    for fix in _possible(sent):
        if fix not in fixes:
            continue
        setting, renamed, beside = fix.amendment.setting, fix.amendment.renamed, fix.amendment.beside
        if beside:
            sent[beside[0]] = beside[1]
        elif renamed:
            sent[renamed], asked_as[renamed] = sent.pop(setting), setting
        else:
            del sent[setting]
            ignored.append(asked_as.get(setting, setting))
    return sent, tuple(ignored)


def fix_for(said: str, sent: Request) -> Fix | None:
    """The amendment that a refusal of this request calls for."""
    for fix in _possible(sent):
        # An error may quote the request, so a new name that the request holds is no offer of the server's.
        is_planted = (renamed := fix.amendment.renamed) and renamed in json.dumps(sent)
        if re.search(fix.amendment.complaint, said, re.S) and not is_planted:
            return fix
    return None


def _possible(sent: Request) -> Iterator[Fix]:
    """In order, and each for the request as it is by then."""
    for each in _AMENDMENTS:
        if each.setting in sent and not (each.beside and each.beside[0] in sent):
            yield Fix(sent["model"], each, sent[each.setting] if each.by_value else None)


def is_cut_off(said: str) -> bool:
    """OpenAI may refuse a request whose reasoning used up the token limit, in place of an empty reply."""
    return "model output limit was reached" in said


def pause_named(reply: Reply, said: str) -> float | None:
    """In the header, or in the body, as Gemini has it."""
    in_body = re.search(r"retryDelay\W{1,8}(\d{1,9})[.\d]*s", said)
    pause = reply.retry_after or (int(in_body[1]) + 1 if in_body else 0)
    return min(pause, LONGEST_PAUSE) or None


def is_quota_spent(reply: Reply, said: str) -> bool:
    """Gemini words a minute's limit as OpenAI words an empty account, and names a short pause for a day's."""
    if reply.status != 429:
        return reply.status == 402
    if "insufficient_quota" in said:
        return True
    if 0 < reply.retry_after <= LONGEST_PAUSE:
        return False
    if re.search(r"per.?day", said, re.I):
        return True
    return "exceeded your current quota" in said and not re.search(r"per.?min|retry", said, re.I)
