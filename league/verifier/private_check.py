"""Checks private seasons as far as the keys at hand go, and says what is left as a claim."""

from collections.abc import Sequence
from typing import NamedTuple

from league.config.view_keys import HeldKey
from league.errors import Refused
from league.protocol.opened import opened_rounds, private_seasons
from league.protocol.state import PublishedKey
from league.protocol.values import counted
from league.reader.private import is_claimed, open_private, reach_in_words
from league.reader.replay import Broken, Replayed
from league.verifier.finding import Finding
from league.verifier.verification import Verification


class _Reach(NamedTuple):
    """How far one private season could be checked."""

    season: str
    released: int
    opened: int
    published: int
    """The last round that a ruling has made public."""
    recomputed: int
    claimed: int
    """These two count boards. One that scores no round needs no key, and is in neither."""


def check_private(report: Verification, public: Replayed, held: Sequence[HeldKey]) -> Replayed:
    """Gives the log with its private seasons opened."""
    log = open_private(public, held)
    for name, fault in log.faults.items():
        report.fail("boards", Broken(fault.index, Refused(f"a viewing key shows, of {name}, that {fault}")))
    if reaches := [_reach(log, name) for name in private_seasons(log.state)]:
        report.details["private"] = [each._asdict() for each in reaches]
    if (claims := [each for each in reaches if each.claimed]) and report.checks["boards"] == "pass":
        rest = len(log.boards) - sum(each.claimed for each in claims)
        says = [f"{counted(rest, 'signed board')} recomputed, byte for byte"] if rest else []
        status = "partial" if all(each.recomputed for each in claims) else "claimed"
        report.find("boards", Finding(status, "; ".join([*says, *map(_claim_words, claims)])))
    return log


def _reach(log: Replayed, name: str) -> _Reach:
    (season, rules), known = log.state.season(name), log.state.get(PublishedKey, name)
    signed = (each.statement.body for each in log.boards)
    boards = [log.archive.board(each["board"]) for each in signed if each["season"] == name]
    claimed = [is_claimed(log, each) for each in boards]
    recomputed = sum(
        bool(each.through_round) and not shut for each, shut in zip(boards, claimed, strict=True)
    )
    opened = opened_rounds(log.archive, season, rules)
    return _Reach(name, season.released, opened, known.through if known else 0, recomputed, sum(claimed))


def _claim_words(reach: _Reach) -> str:
    boards = counted(reach.claimed, "board")
    if reach.opened == reach.released:
        return (
            f"{reach.season} continues a private season that the known keys do not wholly open, so the "
            f"e-values of {boards}, and any positions that rest on them, are only the operator's claim"
        )
    return (
        f"{reach.season} is private, and {reach_in_words(reach.opened)}, so the figures, positions and "
        f"verdicts of {boards} are only the operator's claim"
    )
