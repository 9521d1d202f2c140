"""Plain words for what a board signs as codes. They are not signed. This module does not import NumPy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from scoring.v1.board import FIGURE_SCALE, GateResult, Row, Verdict
from scoring.v1.inputs import Judging
from scoring.v1.settings import CONDUCT
from scoring.v2.presets import PRESETS

REASONS: Mapping[str, str] = {
    "sample-met": "its {value:n} bars are enough to judge",
    "too-few-bars": "it has only {value:n} of the {threshold:n} bars needed",
    "rarely-exposed": "it held a position on only {value:n} of the {threshold:n} bars needed",
    "constant": "its return never varies, so it has no Sharpe ratio",
    "one-sided": "it does not have both gains and losses, so its risk is unknown",
    "smoothed": "its returns are so smooth that they are worth {value:n} of the {threshold:n} bars needed",
    "no-sample": "the sample is not enough for the {gate} gate to decide",
    "undefined": "the {gate} gate cannot be computed on so short or so constant a track",
    "deflation-met": "it is unlikely to be luck (DSR {value}, needs {threshold})",
    "deflation-missed": "it could be luck (DSR {value}, needs {threshold})",
    "skill-met": "it is unlikely to be luck (z {value}, needs {threshold})",
    "skill-missed": "it could be luck (z {value}, needs {threshold})",
    "sizing-met": "it gains with bet size taken out (z {value}, needs {threshold})",
    "sizing-missed": "too little is left with bet size taken out (z {value}, needs {threshold})",
    "runs-gained": "it gained in every window, at worst {value:%} a bar",
    "run-lost": "it did not gain in every window (at worst {value:%} a bar)",
    "reliability-met": "every run is likely to be positive (worst PSR {value}, needs {threshold})",
    "reliability-missed": "one run could be luck (its PSR is {value}, needs {threshold})",
    "folds-met": "its worst fold earned {value:%} a bar",
    "folds-missed": "its worst fold earned {value:%} a bar, and needs more than {threshold:%}",
    "significance-met": "its mean survives resampling (p {value:p}, needs under {threshold:p})",
    "significance-missed": "its mean could be noise (p {value:p}, needs under {threshold:p})",
    "interval-met": "the interval for its mean starts at {value:%} a bar, above zero",
    "interval-missed": "the interval for its mean reaches down to {value:%} a bar",
    "exposure-met": "it earns more than the benchmark explains (t {value}, needs {threshold})",
    "exposure-missed": "the benchmark could explain its return (t {value}, needs {threshold})",
    "control-met": "it beats the best constant bet (t {value}, needs {threshold})",
    "control-missed": "a constant bet could do as well (t {value}, needs {threshold})",
    "no-benchmark": "there is no benchmark for the constant bet that it must beat",
    "pbo-met": "its search is unlikely to have overfitted (PBO {value}, limit {threshold})",
    "pbo-missed": "its search is likely to have overfitted (PBO {value}, limit {threshold})",
    "no-configurations": "overfitting cannot be measured without the configurations tried",
    "incumbent-met": "it beats the incumbent (t {value}, needs {threshold})",
    "incumbent-missed": "its lead over the incumbent could be noise (t {value}, needs {threshold})",
    "growth-met": "its worst windows hold up (growth over risk {value}, needs above {threshold})",
    "growth-missed": "its worst windows lose too much (growth over risk {value}, needs above {threshold})",
    "tail-met": "its worst bars lose {value} times the reference risk, under the limit of {threshold}",
    "tail-missed": "its worst bars lose {value} times the reference risk, and the limit is {threshold}",
    "activity-met": "it takes real positions (mean gross weight {value}, needs {threshold})",
    "activity-missed": "its positions are too small (mean gross weight {value}, needs {threshold})",
    "few-active-windows": "it held a position in only {value:n} of the {threshold:n} windows needed",
    "thin-when-active": "its positions are too small when it trades (gross {value}, needs {threshold})",
    "clean": "nothing stands against it",
    "reveal-owed": "it owes a reveal{round}",
    "reveal-withheld": "it never revealed its decision{round}",
    "decision-invalid": "its decision{round} could not be read",
    "run-pending": "its code has yet to be run{round}",
    "run-failed": "its code failed{round}",
    "blocking-event": "its trace has a blocking event{round}",
    "ruled-out": "the operator ruled it out",
    "withdrawn": "it was withdrawn, so it cannot be eligible",
    "handed-over": "it was handed to a new entrant{since}, so it cannot be eligible",
    "outside-mandate": "its weights{round} were outside the mandate",
    "rounds-unknown": "its drawdown is not known until every round is",
    "ruined": "it lost all of its capital",
    "drawdown-over": "its drawdown of {value:%} is past the limit of {threshold:%}",
    "run-drawdown-over": "one run's drawdown of {value:%} is past the limit of {threshold:%}",
    "absurd-return": "a return of a million times the capital in one bar cannot be judged",
    "within-mandate": "it kept to the mandate, with a drawdown of {value:%}",
    "length-changed": "the season's length changed after it began, so nobody is eligible",
    "cancelled": "the season was cancelled, so nobody is eligible",
}
"""By reason code: a clause that takes the gate's value and threshold."""

VERDICT_WORDS: Mapping[str, str] = {"ineligible": "skill not shown"}
"""Most contests are too short to show skill, and a sponsor would read "ineligible" as "do not pay"."""

_LEFT_OUT = {
    "sizing": "it needs weights, and these are supplied returns",
    "activity": "it needs weights, and these are supplied returns",
    "exposure": "there is no benchmark",
    "incumbent": "there is no incumbent",
}


@dataclass(frozen=True)
class _Number:
    """A signed figure, shown with enough digits to differ from the one that it is compared with."""

    signed: int | None
    beside: int | None = None

    def __format__(self, spec: str) -> str:
        if self.signed is None:
            return "undefined"
        if spec == "n":
            return f"{self.signed // FIGURE_SCALE:,}"
        scale, unit = (FIGURE_SCALE // 100, "%") if spec == "%" else (FIGURE_SCALE, "")
        value = self.signed / scale
        # Probabilities of chance and returns per bar are small, and need two significant digits.
        places = max(2, 1 - math.floor(math.log10(abs(value)))) if value and spec else 2
        if self.beside not in (None, self.signed):
            while places < 9 and round(value, places) == round((self.beside or 0) / scale, places):
                places += 1
        text = f"{value:,.{places}f}"
        return (text.rstrip("0").rstrip(".") if spec else text) + unit


def _clause(result: GateResult) -> str:
    return REASONS.get(result.reason, "the {gate} gate says {reason}").format(
        gate=result.name,
        reason=result.reason,
        value=_Number(result.value, result.threshold),
        threshold=_Number(result.threshold, result.value),
        round="" if result.value is None else f" for round {result.value // FIGURE_SCALE}",
        since="" if result.value is None else f" from round {result.value // FIGURE_SCALE}",
    )


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def verdict_words(verdict: Verdict) -> str:
    return VERDICT_WORDS.get(verdict, verdict)


def verdict_in_a_sentence(verdict: Verdict) -> str:
    """What follows "it is"."""
    return f'marked "{VERDICT_WORDS[verdict]}"' if verdict in VERDICT_WORDS else verdict


def gate_sentence(result: GateResult) -> str:
    return _sentence(_clause(result))


def left_out(row: Row, judging: Judging) -> dict[str, str]:
    """By gate, a sentence for each one in the rules that a final row had nothing to apply to."""
    applied = {gate.name for gate in row.gates}
    if applied <= set(CONDUCT):
        return {}
    names = [rule.name for rule in judging.gates if rule.name not in applied and rule.name in _LEFT_OUT]
    return {name: f"The {name} gate was left out: {_LEFT_OUT[name]}." for name in names}


def departures(judging: Judging, preset: str | None = None) -> tuple[str, ...]:
    """Each way in which these gates differ from a preset's, by default from the one that they name."""
    name = preset or judging.preset
    if name not in PRESETS:
        return ("no preset has that name",)
    usual, own = ({rule.name: rule for rule in each.gates} for each in (PRESETS[name], judging))
    gone = [gate for gate in usual if gate not in own]
    found = []
    if len(gone) > 1:
        found.append(f"the {', '.join(gone[:-1])} and {gone[-1]} gates are left out")
    elif gone:
        found.append(f"the {gone[0]} gate is left out")
    for rule in judging.gates:
        if (was := usual.get(rule.name)) is None:
            found.append(f"the {rule.name} gate is added" + ("" if rule.hard else ", as a warning only"))
            continue
        if rule.hard != was.hard:
            found.append(f"the {rule.name} gate {'bars a row' if rule.hard else 'only warns'}")
        changed = (key for key, value in was.settings.items() if rule.settings[key] != value)
        found += [f"{rule.name} has {key} {rule.settings[key]}, not {was.settings[key]}" for key in changed]
    if judging.rank != PRESETS[name].rank:
        found.append(f"rows are ranked by {judging.rank}")
    return tuple(found)


def _is_modified(judging: Judging) -> bool:
    usual = PRESETS.get(judging.preset)
    return usual is None or any(rule not in judging.gates for rule in usual.gates)


def every_gate(judging: Judging, kind: str = "hard gate") -> str:
    """What an eligible row has passed. It says how many gates are left, if some are gone or only warn."""
    usual = {rule.name for rule in PRESETS.get(judging.preset, judging).gates if rule.hard}
    if (left := len(usual & {rule.name for rule in judging.gates if rule.hard})) < len(usual):
        return f"the {left} gates that are left of the preset's {len(usual)}"
    return f"every {kind}, as modified" if _is_modified(judging) else f"every {kind}"


def row_sentence(row: Row, judging: Judging) -> str:
    """Why a row stands where it does. The verdict itself is not repeated."""
    soft = {rule.name for rule in judging.gates if not rule.hard}
    unmet = sorted((gate for gate in row.gates if gate.status != "pass"), key=_gravity)
    hard = [gate for gate in unmet if gate.name not in soft]
    if hard:
        return _sentence(_ranks(row) + _obstacle(row, hard[0]))
    if row.verdict == "provisional":
        return _sentence(_ranks(row) + _so_far(row))
    if unmet:
        return _sentence(f"{_ranks(row)}passed {every_gate(judging)}, but {_clause(unmet[0])}")
    skipped = " and ".join(left_out(row, judging))
    evidence = f"{_evidence(row)} among {row.trials:,} tried"
    passed = every_gate(judging, "gate")
    return _sentence(f"{_ranks(row)}passed {passed} ({evidence}){f'; {skipped} left out' if skipped else ''}")


def _evidence(row: Row) -> str:
    """The DSR, unless the skill gate judged the row: it may pass one whose DSR looks low."""
    skill = next((gate for gate in row.gates if gate.name == "skill"), None)
    return f"z {_Number(skill.value)}" if skill else f"DSR {_Number(row.figures.get('dsr'))}"


def _obstacle(row: Row, gate: GateResult) -> str:
    sharpe = row.figures.get("sharpe")
    if gate.reason not in ("deflation-missed", "skill-missed") or sharpe is None:
        return _clause(gate)
    if sharpe <= 0:
        return f"no gain to test (Sharpe {_Number(sharpe)})"
    return f"Sharpe {_Number(sharpe)} {_clause(gate).removeprefix('it ')}"


def _gravity(gate: GateResult) -> int:
    """Conduct first, then failures, then what is undecided. Within each, the order of the gates holds."""
    if gate.name in CONDUCT and gate.status != "inconclusive":
        return 0 if gate.status == "fail" and gate.reason != "withdrawn" else 1
    if gate.status == "fail":
        return 2
    return 4 if gate.reason == "no-sample" else 3


def _ranks(row: Row) -> str:
    """An M6 position comes from these figures alone, whatever the gates say."""
    if row.figures.get("m6_rank") is None:
        return ""
    rps = row.figures["rps"]
    forecasts = "" if rps is None else f", RPS {rps / FIGURE_SCALE:.4f}"
    return f"IR {_Number(row.figures['m6_ir'])}{forecasts}; "


def _so_far(row: Row) -> str:
    bars = f"{row.bars:,} bar{'' if row.bars == 1 else 's'}"
    if row.figures.get("sharpe") is None:
        return f"no Sharpe ratio yet after {bars}"
    return f"Sharpe {_Number(row.figures['sharpe'])} after {bars}; only the final board judges skill"
