"""The `rerun` check. The runner is slow to load, so it is imported only once it is reached."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from league.errors import Refused, Unavailable
from league.protocol.state import Entry
from league.protocol.values import counted, listed
from league.reader.replay import Replayed, Snapshot
from league.verifier.assurance.answer import Missing
from league.verifier.assurance.scope import Scope
from league.verifier.finding import Finding
from league.verifier.verification import Verification
from scoring.v1.inputs import Bars, EntryInput


@dataclass
class Reran:
    missing: list[Missing] = field(default_factory=list)
    """What the rerun left open about the judged seasons."""
    unable: list[Unavailable] = field(default_factory=list)
    """What kept it from finishing."""
    doubted: Container[tuple[str, str]] = ()
    """Each season and entry whose code may not run here as it did for the operator."""


def ask_rerun(report: Verification, log: Replayed, scope: Scope, install: bool) -> Reran:
    from league.runner.rerun import rerun

    try:
        done = rerun(log, install=install, judged=scope)
    except Refused as error:
        report.fail("rerun", error)
        return Reran()
    except Unavailable as error:
        report.find("rerun", Finding("unchecked", str(error)))
        return Reran(unable=[error])
    if done.runs or done.doubts:
        says = [f"the code repeats every decision of {counted(done.runs, 'recorded run')}.", *done.notes]
        says += done.doubts.values()
        misread = [f"{season}/{entry}" for season, entry in done.misread]
        if misread:
            says.append(f"This release gives {listed(misread)} another result than the older reading did.")
        details = {"reruns": done.runs, "misread": misread}
        report.find("rerun", Finding("partial" if done.doubts else "pass", " ".join(says), details))
    else:
        report.find("rerun", Finding("unchecked", " ".join(["the log holds no run to repeat.", *done.notes])))
    kinds = {"libraries": done.doubts, "reading": done.misread}
    missing = [
        Missing(code, None, says)
        for code, found in kinds.items()
        for (season, _), says in found.items()
        if season in scope
    ]
    return Reran(missing, [], done.doubts.keys())


def decide_on_own_prices(
    install: bool,
    reran: Reran,
    log: Snapshot,
    entries: Sequence[Entry],
    spans: Sequence[Bars],
    bounds: Sequence[int],
) -> dict[str, EntryInput]:
    """If the code cannot be run, that is noted in `reran`, and its recorded decisions are judged."""
    from league.runner.rerun import decide_again

    settled = [each for each in entries if (each.season, each.name) not in reran.doubted]
    try:
        return decide_again(log, settled, spans, bounds, install) if settled else {}
    except Unavailable as error:
        reran.unable.append(error)
        return {}
