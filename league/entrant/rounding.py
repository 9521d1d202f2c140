"""Weights that pass a limit only by floating-point rounding are brought down to it."""

from league.protocol.decisions import find_breach, unpack, within_limits
from league.protocol.season import Rules
from scoring.v1.inputs import Decision

ROUNDING_PER_MILLION = 10
"""Of a limit. Thousands of float32 weights that were divided by their own sum miss it by less."""


def is_too_large(weights: bytes, rules: Rules, per_million: int = ROUNDING_PER_MILLION) -> bool:
    """Whether the gross weight, or any one weight, passes its limit by more than that."""
    _, most, largest = (limit + limit * per_million // 10**6 for limit in rules.mandate.scaled)
    sizes = list(map(abs, unpack(weights)))
    return sum(sizes) > most or max(sizes) > largest


def trim_rounding(decision: Decision, rules: Rules) -> Decision:
    """A decision that is no breach, or a larger one than rounding explains, is unchanged."""
    if not find_breach(decision, rules) or is_too_large(decision.weights, rules):
        return decision
    # Rules 1 scale nothing when they score, so the arithmetic is borrowed from rules 2.
    return within_limits(decision, rules.model_copy(update={"version": 2}))
