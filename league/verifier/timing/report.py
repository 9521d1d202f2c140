"""A verifier's answer about timing: the weakest round in words, and every round and entry as data."""

from collections.abc import Iterator, Sequence
from typing import Any

from league.errors import Refused
from league.protocol.state import Entry
from league.protocol.values import counted, show_time, shown_time
from league.reader.replay import Replayed
from league.verifier.finding import Finding
from league.verifier.timing.deadlines import Deadlines, Mark
from league.verifier.timing.evidence import LEVELS, AnchorTimes
from league.verifier.timing.levels import SeasonLevels, Shown, strength
from league.verifier.timing.trust import NOBODY
from ledger.anchors.policy import Policy, describe

_MEANS = {
    "timestamped": "someone whom you trust saw it before its start, though perhaps other histories too",
    "witnessed": "your witnesses or your mirror, which follow one history only, saw it before its start",
}
_HELD_OUT = "is held-out: its prices existed first and the operator knew them, so no anchor can precede them"
_CODE = "For code, this dates the code itself; only --rerun shows that it made the recorded decisions."


class TooWeak(Refused):
    """The timing is below the level that was required. `finding` says what it is."""

    def __init__(self, reason: str, finding: Finding) -> None:
        super().__init__(reason)
        self.finding = finding


def check_timing(
    replayed: Replayed,
    trusted: Policy,
    deadlines: Deadlines,
    evidence: AnchorTimes,
    require: str | None = None,
    season: str | None = None,
) -> Finding:
    """`deadlines` is what observed the replay."""
    state = replayed.state
    if not trusted.accepts_log(replayed.checkpoint):
        raise Refused("your policy lists logs, and none of them signed this one. Add its key in a log line.")
    trusts = describe(trusted)
    if evidence.mirrored.existed_by(0) is not None:
        mirror = "You trust your own mirror, for when it first saw each record."
        trusts = [mirror, *(trusts if trusted is not NOBODY else ())]
    rounds, entries = [], []
    for name in state.league.seasons if season is None else [season]:
        levels = SeasonLevels(replayed, name, deadlines.seasons[name], evidence)
        rounds += levels.rounds
        entries += [_entry_json(each, levels.weakest_of(each), evidence) for each in state.entries(name)]
    # Until some round has started, the first ones are judged on the records so far.
    judged = [each for each in rounds if each.started] or [each for each in rounds if each.round == 1]
    weakest = min(judged, key=strength, default=None)
    level = weakest.level if weakest else "operator"
    lag = max((lag for each in judged if (lag := _lag(each.mark, evidence)) is not None), default=None)
    details = {
        "level": level,
        "weakest": {"season": weakest.season, "round": weakest.round} if weakest else None,
        "lag_seconds": lag,
        "anchors": evidence.counted,
        "ignored": [each._asdict() for each in evidence.ignored],
        "trusts": trusts,
        "rounds": [_round_json(each, evidence) for each in rounds],
        "entries": entries,
    }
    verdict = ("" if season is None else f"in season {season} alone, ") + _verdict(
        weakest, len(judged), evidence
    )
    says = " ".join([f"{verdict}.", *_doubts(judged, evidence), *_remarks(lag, evidence, entries), *trusts])
    finding = Finding(level, says, {"timing": details})
    if require in LEVELS[LEVELS.index(level) + 1 :]:
        raise TooWeak(
            f"the timing is {level}, and you require {require}: {verdict}.",
            finding._replace(says=f"you require {require}, but {says}"),
        )
    return finding


def _lag(mark: Mark, evidence: AnchorTimes) -> int | None:
    by = evidence.existed_by(mark.record)
    return None if by is None else by - mark.time


def _is_confirmed(shown: Shown, evidence: AnchorTimes) -> bool:
    return shown.level == "witnessed" and evidence.is_whole(shown.mark.record, shown.before)


def _round_json(shown: Shown, evidence: AnchorTimes) -> dict[str, Any]:
    return {
        "season": shown.season,
        "round": shown.round,
        "level": shown.level,
        "started": shown.started,
        "held_out": shown.held_out,
        "confirmed": _is_confirmed(shown, evidence),
        "record": shown.mark.record,
        "before": show_time(shown.before),
        "existed_by": shown_time(evidence.existed_by(shown.mark.record)),
        "lag_seconds": _lag(shown.mark, evidence),
    }


def _entry_json(entry: Entry, weakest: Shown | None, evidence: AnchorTimes) -> dict[str, Any]:
    return {
        "season": entry.season,
        "entry": entry.name,
        "level": weakest.level if weakest else "operator",
        "weakest_round": weakest.round if weakest else None,
        "decides": entry.decides,
        "entered_by": shown_time(evidence.existed_by(entry.strategy.record)),
    }


def _verdict(weakest: Shown | None, count: int, evidence: AnchorTimes) -> str:
    if weakest is None:
        return "there is no round to judge yet"
    if weakest.held_out:
        return f"season {weakest.season} {_HELD_OUT} (--season judges another one alone)"
    name = f"round {weakest.round} of {weakest.season}"
    if weakest.started:
        which = f"the weakest of {counted(count, 'started round')} is {name}"
    else:
        which = f"{name} has yet to start, and is judged on the records so far"
    if weakest.level != "operator":
        return f"{which}: {_MEANS[weakest.level]}"
    by = shown_time(evidence.existed_by(weakest.mark.record))
    seen = f"anchors that you trust show it only by {by}" if by else "no anchor that you trust covers it"
    return f"{which}: record {weakest.mark.record} had to exist by {show_time(weakest.before)}, and {seen}"


def _doubts(judged: Sequence[Shown], evidence: AnchorTimes) -> Iterator[str]:
    witnessed = (
        each
        for each in judged
        if each.started and evidence.level(each.mark.record, each.before) == "witnessed"
    )
    if first := next(
        (each for each in witnessed if not each.held_out and not _is_confirmed(each, evidence)), None
    ):
        yield (
            f"No quorum has cosigned this history since round {first.round} of {first.season} started, so a "
            "later revision that the witnesses saw could have been left out."
        )


def _remarks(lag: int | None, evidence: AnchorTimes, entries: Sequence[dict[str, Any]]) -> Iterator[str]:
    if lag is not None and lag >= 0:
        yield f"A round's last record waited at most {counted(lag, 'second')} for an anchor."
    elif lag is not None:
        yield f"The log's clock ran at least {counted(-lag, 'second')} ahead of the anchors'."
    if evidence.ignored:
        record, reason = evidence.ignored[0]
        yield f"Ignored {counted(len(evidence.ignored), 'anchor')}, first record {record}: {reason}."
    if any(each["decides"] == "code" for each in entries):
        yield _CODE
