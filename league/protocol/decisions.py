"""The bytes of a decision, and whether it is one that its season allows.

Every asset has its place, held or not, so the length of a sealed decision says nothing of its weights.
"""

import struct
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from league.protocol.season import Rules
from league.protocol.values import spell
from ledger.codec import Items, Wire
from ledger.errors import Corrupt
from scoring.v1.inputs import WEIGHT_SCALE, Decision, Flag

CLASSES = 5
_FORECAST_SLACK = WEIGHT_SCALE // 1_000
"""Five rounded probabilities seldom sum to exactly 1."""


class Opening(Wire):
    weights: bytes
    forecasts: bytes | None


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
    return spell(Decimal(number) / WEIGHT_SCALE)


def format_decision(decision: Decision) -> bytes:
    return Opening(weights=decision.weights, forecasts=decision.forecasts).encode()


def read_decision(data: bytes, rules: Rules) -> Decision | Breach:
    try:
        opening = Opening.decode(data)
    except Corrupt as error:
        return Breach(Flag.DECISION_INVALID, f"it is not a decision: {error}")
    decision = Decision(opening.weights, opening.forecasts)
    return find_breach(decision, rules) or decision


def find_breach(decision: Decision, rules: Rules) -> Breach | None:
    size = len(decision.weights)
    if size % 8 or not 0 < size // 8 <= len(rules.assets):
        return Breach(Flag.DECISION_INVALID, "it does not hold one weight for each asset")
    if decision.forecasts is not None and (fault := _forecast_fault(decision.forecasts, size // 8, rules)):
        return Breach(Flag.DECISION_INVALID, fault)
    sizes = list(map(abs, unpack(decision.weights)))
    gross, (least, most, largest) = sum(sizes), rules.mandate.scaled
    # Each weight may have lost up to one part when it was cut to a whole number.
    if gross + len(sizes) < least or gross > most:
        allowed = f"{unscale(least)} to {unscale(most)}" if least else f"at most {unscale(most)}"
        return Breach(
            Flag.OUTSIDE_MANDATE, f"gross weight is {unscale(gross)}, and the mandate allows {allowed}"
        )
    if (top := max(sizes)) > largest:
        asset = rules.assets[sizes.index(top)]
        reason = f"the size of {asset} is {unscale(top)}, and the mandate allows at most {unscale(largest)}"
        return Breach(Flag.OUTSIDE_MANDATE, reason)
    return None


def _forecast_fault(data: bytes, assets: int, rules: Rules) -> str | None:
    if len(data) != assets * CLASSES * 8:
        return "it does not hold five probabilities for each asset"
    numbers = unpack(data)
    for place in range(assets):
        five = numbers[place * CLASSES : (place + 1) * CLASSES]
        if min(five) < 0 or abs(sum(five) - WEIGHT_SCALE) > _FORECAST_SLACK:
            return f"the forecast for {rules.assets[place]} is not five probabilities that sum to 1"
    return None
