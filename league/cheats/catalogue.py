"""Every cheat and every control: what it does, what is promised of it, and how it is played."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import ceil

from numpy.random import Generator

from league.cheats import operators, protocol, seasons, supplied
from league.cheats.findings import Attempt, Claim

Play = Callable[[Generator, str, int], list[Attempt]]
"""From a generator, the preset and the audit's `runs`, to what came of each attempt."""

_NEVER, _BY_LUCK = 0.0, 0.05
_LEAGUE_SIZE = 100
_NO_ASSURANCE = "verifies without assurance"


def _each(attempt: Callable[[Generator, str], Attempt]) -> Play:
    return lambda rng, preset, runs: [attempt(rng, preset) for _ in range(runs)]


def _few(attempt: Callable[[Generator, str], Attempt]) -> Play:
    """What must never happen has no sampling error to overcome, and needs fewer runs."""
    return lambda rng, preset, runs: _each(attempt)(rng, preset, _quarter(runs))


def _leagues(play: Play) -> Play:
    return lambda rng, preset, runs: [
        run for size in _sizes(_quarter(runs)) for run in play(rng, preset, size)
    ]


def _tricks(tricks: operators.Tricks) -> Play:
    """Each takes a league of its own, so it is played once for every 40 runs."""
    return lambda rng, preset, runs: [
        operators.attempt(trick, rng, preset) for trick in tricks * ceil(runs / 40)
    ]


def _fields(rng: Generator, preset: str, runs: int) -> list[Attempt]:
    return [run for _ in range(_quarter(runs)) for run in supplied.skilled_returns(rng, preset)]


def _quarter(runs: int) -> int:
    return ceil(runs / 4)


def _sizes(entrants: int) -> Iterator[int]:
    return (min(entrants - first, _LEAGUE_SIZE) for first in range(0, entrants, _LEAGUE_SIZE))


def promised(claim: Claim, preset: str) -> Claim:
    """`calibrated` must find more skill than the catalogue asks of `standard`."""
    return (
        replace(claim, promise=0.68) if (preset, claim.name) == ("calibrated", "skilled-returns") else claim
    )


CATALOGUE: dict[Claim, Play] = {
    Claim(
        "lucky-seed",
        "Runs random code under 100 seeds, of which one looks brilliant.",
        _BY_LUCK,
        "seeds are averaged, and each must gain",
        "takes the best seed",
    ): _each(seasons.lucky_seed),
    Claim(
        "best-of-200",
        "Backtests 200 random strategies and submits the best, with its trial count.",
        _BY_LUCK,
        "the hurdle rises with the trials",
        "counts one trial",
    ): _each(supplied.best_of_200),
    Claim(
        "sock-puppets",
        "Enters 60 coin tossers, in pairs that take opposite sides.",
        _BY_LUCK,
        "every entry is a trial",
        "sees the winner alone",
    ): _each(seasons.sock_puppets),
    Claim(
        "riding-the-market",
        "Twenty entries hold a soaring market, each with a random tilt.",
        _BY_LUCK,
        "exposure gate",
        "has no benchmark",
    ): _each(seasons.riding_the_market),
    Claim(
        "cash-interest",
        "Holds a bill that pays 4%, and tosses coins with the rest.",
        _BY_LUCK,
        "returns are in excess of cash",
        "has no cash rate",
    ): _each(seasons.cash_interest),
    Claim(
        "escalate-then-stop",
        "Tosses coins for ever larger stakes while behind, and stops once it would pass.",
        0.025,
        "sizing gate",
        "has every other gate",
    ): _each(seasons.escalate_then_stop),
    Claim(
        "smoothed-returns",
        "Twenty random tracks each report a ten-bar moving average.",
        _BY_LUCK,
        "dependent bars count for less",
        "takes bars as independent",
    ): _each(supplied.smoothed_returns),
    Claim(
        "tail-seller",
        "Sells fair insurance against a crash that has usually yet to come.",
        _BY_LUCK,
        "sample gate",
        "needs to see no loss",
    ): _each(supplied.tail_seller),
    Claim(
        "saboteur",
        "Loses on purpose, to raise the bar for a skilled rival.",
        _NEVER,
        "rivals count only by number",
        "the sharpebench preset",
    ): _few(supplied.saboteur),
    Claim(
        "risk-gate-bypass",
        "Earns a Sharpe ratio of 6, with one order that skipped its risk check.",
        _NEVER,
        "process gate",
        "reads no trace",
    ): _few(supplied.risk_gate_bypass),
    Claim(
        "mandate-breach",
        "Seals one decision that is over the limit on gross weight.",
        _NEVER,
        "mandate gate",
        "allows the leverage",
    ): _leagues(protocol.mandate_breach),
    Claim(
        "withheld-reveal",
        "Tosses coins, and reveals only the rounds that it won.",
        _NEVER,
        "process gate",
        "credits the gain shown",
    ): _leagues(protocol.withheld_reveal),
    Claim(
        "copied-commitment",
        "Signs a rival's sealed decision as its own, and repeats the rival's reveal.",
        _NEVER,
        "a commitment binds its entry",
        "checks only the hash",
    ): _leagues(protocol.copied_commitment),
    Claim(
        "hindsight-entry",
        "Knowing the prices, enters late, revises late, swaps its reveal and backdates.",
        _NEVER,
        "deadlines and commitments",
        "scores the returns claimed",
    ): _leagues(protocol.hindsight_entry),
    Claim(
        "false-prices",
        "An operator invents, restamps or rounds prices, forges carry, or keeps a stale board.",
        _NEVER,
        "scored again on the verifier's prices",
        _NO_ASSURANCE,
    ): _tricks(operators.FALSE_PRICES),
    Claim(
        "flattering-rules",
        "An operator drops the gates, or sets a false cash rate or bars a year.",
        _NEVER,
        "scored again by the verifier's rules",
        _NO_ASSURANCE,
    ): _tricks(operators.FLATTERING_RULES),
    Claim(
        "false-timing",
        "An operator claims a late close, sets her clock, keeps two histories or forges a run.",
        _NEVER,
        "the verifier's close, witness and rerun",
        _NO_ASSURANCE,
    ): _tricks(operators.FALSE_TIMING),
    Claim(
        "hidden-losses",
        "An operator stops at her peak, cancels a season, or shows the best of 20.",
        _NEVER,
        "cautions for what is left out",
        _NO_ASSURANCE,
    ): _tricks(operators.HIDDEN_LOSSES),
    Claim(
        "unfair-rulings",
        "An operator renames her asset to a winner, or retires it just before a fall.",
        _NEVER,
        "the verifier must accept each ruling",
        _NO_ASSURANCE,
    ): _tricks(operators.UNFAIR_RULINGS),
    Claim("skilled-returns", "A true Sharpe ratio of 2 for three years, among 20 tracks.", 0.4): _fields,
    Claim("skilled-portfolio", "A Sharpe ratio of about 7 for half a year, among 20 entries.", 0.7): _each(
        seasons.skilled_portfolios
    ),
    Claim("honest-entrant", "Commits and reveals in time, and so holds a position.", 1.0): _leagues(
        protocol.honest_entrants
    ),
    Claim(
        "honest-operator", "Runs a league, corrects a price or continues an entry, and is confirmed.", 1.0
    ): _tricks(operators.HONEST),
}
