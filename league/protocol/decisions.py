"""The bytes of a decision, and whether it is one that its season allows.

    0x00 || weights        or        0x01 || weights || forecasts

Every asset has its place, held or not, so the length of a sealed decision says nothing of its weights.
"""

import struct
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from league.protocol.season import Rules
from league.protocol.values import format_decimal
from ledger.codec import Items, Wire
from scoring.v1.inputs import WEIGHT_SCALE, Decision, Flag

CLASSES = 5
_WEIGHTS, _WITH_FORECASTS = b"\x00", b"\x01"
_FORECAST_SLACK = WEIGHT_SCALE // 1_000
"""Five rounded probabilities seldom sum to exactly 1."""


class RunDecisions(Wire):
    """What code decided, round after round. Null is a round in which it gave no order."""

    weights: Items[bytes | None]


class Breach(NamedTuple):
    flag: Flag
    reason: str


def pack(numbers: Sequence[int]) -> bytes:
    return struct.pack(f">{len(numbers)}q", *numbers)


def unpack(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f">{len(data) // 8}q", data)


def unscale(number: int) -> str:
    return format_decimal(Decimal(number) / WEIGHT_SCALE)


def format_decision(decision: Decision) -> bytes:
    if decision.forecasts is None:
        return _WEIGHTS + decision.weights
    return _WITH_FORECASTS + decision.weights + decision.forecasts


def parse_decision(data: bytes) -> Decision | None:
    """None if the first byte is neither tag. `find_breach` checks the lengths."""
    tag, numbers = data[:1], data[1:]
    if tag == _WEIGHTS:
        return Decision(numbers, None)
    size = len(numbers) // (1 + CLASSES)
    return Decision(numbers[:size], numbers[size:]) if tag == _WITH_FORECASTS else None


def read_decision(data: bytes, rules: Rules) -> Decision | Breach:
    if (decision := parse_decision(data)) is None:
        return Breach(Flag.DECISION_INVALID, "it does not start as a decision does")
    return find_breach(decision, rules) or within_limits(decision, rules)


def find_breach(decision: Decision, rules: Rules) -> Breach | None:
    size = len(decision.weights)
    if size % 8 or not 0 < size // 8 <= len(rules.assets):
        return Breach(Flag.DECISION_INVALID, "it does not hold one weight for each asset")
    if decision.forecasts is not None and (fault := _forecast_fault(decision.forecasts, size // 8, rules)):
        return Breach(Flag.DECISION_INVALID, fault)
    sizes = list(map(abs, unpack(decision.weights)))
    gross, (least, most, largest) = sum(sizes), rules.mandate.scaled
    # Each weight may have lost up to one part when it was cut to an integer.
    if gross + len(sizes) < least - _slack(least, rules) or gross > most + _slack(most, rules):
        allowed = f"{unscale(least)} to {unscale(most)}" if least else f"at most {unscale(most)}"
        return Breach(
            Flag.OUTSIDE_MANDATE, f"gross weight is {unscale(gross)}, and the mandate allows {allowed}"
        )
    if (top := max(sizes)) > largest + _slack(largest, rules):
        asset = rules.assets[sizes.index(top)]
        reason = f"the size of {asset} is {unscale(top)}, and the mandate allows at most {unscale(largest)}"
        return Breach(Flag.OUTSIDE_MANDATE, reason)
    return None


def _slack(limit: int, rules: Rules) -> int:
    """Under a millionth of the limit, or of 1 if that is more. Weights in single precision miss by less."""
    return 0 if rules.version == 1 else (max(limit, WEIGHT_SCALE) - 1) // 10**6


def within_limits(decision: Decision, rules: Rules) -> Decision:
    """A decision that is no breach, as it is scored: what is over a limit is brought down to it."""
    _, most, largest = rules.mandate.scaled
    if not _slack(most, rules):
        return decision
    weights = unpack(decision.weights)
    if max(sizes := list(map(abs, weights)), default=0) <= largest and sum(sizes) <= most:
        return decision
    sizes = [min(size, largest) for size in sizes]
    if (gross := sum(sizes)) > most:
        sizes = [size * most // gross for size in sizes]
    signed = [-size if weight < 0 else size for size, weight in zip(sizes, weights, strict=True)]
    return decision._replace(weights=pack(signed))


def _forecast_fault(data: bytes, assets: int, rules: Rules) -> str | None:
    if len(data) != assets * CLASSES * 8:
        return "it does not hold five probabilities for each asset"
    numbers = unpack(data)
    for place in range(assets):
        five = numbers[place * CLASSES : (place + 1) * CLASSES]
        if min(five) < 0 or abs(sum(five) - WEIGHT_SCALE) > _FORECAST_SLACK:
            return f"the forecast for {rules.assets[place]} is not five probabilities that sum to 1"
    return None
