"""A season's complete rules, with every default resolved. A `season-opened` event names them as a blob."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from league.protocol.limits import MAX_ASSETS, MAX_ENTRIES, MAX_MARKETS, MAX_ROUNDS
from league.protocol.values import Asset, Name, Number, RoundNumber, Seconds, Text, between, show_time
from ledger.codec import Bytes32, Count, Items, Time, Wire
from ledger.timelock.chain import Chain
from scoring.errors import ScoringError
from scoring.rulebooks import RULEBOOKS
from scoring.v1.inputs import WEIGHT_SCALE, GateRule, Judging

RULES_VERSION = 2
"""The latest. Each version of the rules goes with the scorer of the same number."""

BasisPoints = Annotated[Number, between("0", "10000")]
Leverage = Annotated[Number, between("0", "1000")]


class Round(Wire):
    deadline: Time
    start: Time
    end: Time


class Entries(Wire):
    close: Time | None
    """Null for the first deadline, or for the last one if the season takes late entries."""
    late: bool
    max: Annotated[int, Field(ge=1, le=MAX_ENTRIES)]
    per_entrant: Annotated[int, Field(ge=1, le=MAX_ENTRIES)]
    kinds: Literal["sealed", "code", "both"] = "both"


class DrandChain(Wire):
    hash: Bytes32
    public_key: Annotated[bytes, Field(min_length=96, max_length=96)]
    genesis: Time
    period: Annotated[Seconds, Field(ge=1)]


class Reveal(Wire):
    after: Seconds
    grace: Annotated[Seconds, Field(ge=1)]
    seal: Literal["self", "operator", "drand"]
    chain: DrandChain | None

    @cached_property
    def drand(self) -> Chain | None:
        return Chain(**self.chain.model_dump()) if self.chain else None

    @model_validator(mode="after")
    def _chain_goes_with_drand(self) -> Self:
        if (self.chain is None) == (self.seal == "drand"):
            raise ValueError('a season has a chain if it has seal = "drand", and not otherwise')
        return self


class Costs(Wire):
    fee_bps: BasisPoints
    spread_bps: BasisPoints
    impact_bps: BasisPoints
    borrow_bps: BasisPoints
    financing_bps: BasisPoints


class Mandate(Wire):
    max_gross: Leverage
    min_gross: Leverage
    max_weight: Leverage | None
    max_drawdown: Annotated[Number, between("0", "1")] | None

    @cached_property
    def scaled(self) -> tuple[int, int, int]:
        """The least gross, the most gross and the largest weight, in a decision's integers."""
        limits = (self.min_gross, self.max_gross, self.max_weight or self.max_gross)
        least, most, largest = (scale(Decimal(limit)) for limit in limits)
        return least, most, largest

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if Decimal(self.min_gross) > Decimal(self.max_gross):
            raise ValueError("min_gross is above max_gross")
        return self


class Code(Wire):
    """How entries that are code get run."""

    seeds: Annotated[int, Field(ge=1, le=100)]
    windows: Annotated[int, Field(ge=1, le=1_000)]
    """Each is run in a fresh process."""
    liquidate: bool
    """Whether positions are closed, and paid for, at each window's end."""
    warmup: Count
    """Bars that code sees before its first decision."""
    lag: Annotated[int, Field(ge=0, le=1_000)]
    """In a held-out season, bars between the last one seen and the one traded at."""
    every: Annotated[int, Field(ge=1, le=100_000)]
    """In a held-out season without a schedule, bars to a round."""
    mask: bool
    timeout: Annotated[int, Field(ge=1, le=86_400)]
    memory_mb: Annotated[int, Field(ge=16, le=2**20)]
    history: Count = 0
    """Bars that come before round 1 for code that asks for a longer warm-up."""

    @property
    def longest_warmup(self) -> int:
        return max(self.warmup, self.history)

    def window_ends(self, rounds: int) -> list[int]:
        """The last round of each window."""
        return sorted({rounds * window // self.windows for window in range(1, self.windows + 1)} - {0})


class Gate(Wire):
    name: Text
    hard: bool
    settings: dict[Text, Text]


class Rules(Wire):
    version: Annotated[int, Field(ge=1, le=RULES_VERSION)]
    scorer: Annotated[int, Field(ge=1, le=RULES_VERSION)]
    name: Name
    kind: Literal["forward", "held-out"]
    assets: Annotated[Items[Asset], Field(min_length=1, max_length=MAX_ASSETS)]
    aliases: dict[Asset, Asset]
    source: Text
    close: Text
    """For whoever turns dates into instants. Replay does not read it."""
    periods_per_year: Annotated[Number, between("1", "31622400")]
    rounds: Annotated[Items[Round], Field(max_length=MAX_ROUNDS)]
    """Empty in a held-out season whose rounds are cut from its data."""
    entries: Entries
    reveal: Reveal
    holding: Literal["drift", "rebalance"]
    fill: Literal["close", "open"]
    missed: Literal["drift", "repeat", "flat"]
    gaps: Literal["wait", "carry"]
    max_gap: Count | None
    cash_rate: Annotated[Number, between("-0.5", "1")]
    benchmark: Literal["equal", "none"] | Items[Annotated[Number, between("-1000", "1000")]]
    costs: Costs
    mandate: Mandate
    code: Code
    preset: Text
    gates: Items[Gate]
    rank: Text
    disputes: Annotated[Seconds, Field(ge=1)] = 0
    """How long a final board must stand before the season is settled. Under rules 1, none ever is."""
    recovery: Literal["none", "operator"] = "none"
    """Whether the operator may hand an entry to another entrant."""
    board_every: RoundNumber = 1
    """A board is due once this many rounds can be scored and are on none."""
    round_keys: Annotated[Items[Bytes32], Field(min_length=1, max_length=MAX_ROUNDS)] = ()
    """Only a private season has this key: the X25519 key to which each round's decisions are sealed."""
    markets: dict[Text, Items[Count]] = Field(default_factory=dict, min_length=1, max_length=MAX_MARKETS)
    """Only if the season names any: each market, with the places of its assets. Replay does not read it."""

    @property
    def private(self) -> bool:
        return bool(self.round_keys)

    @property
    def held_out(self) -> bool:
        return self.kind == "held-out"

    @cached_property
    def judging(self) -> Judging:
        gates = tuple(GateRule(gate.name, gate.hard, gate.settings) for gate in self.gates)
        return Judging(self.preset, gates, self.rank)

    @model_validator(mode="after")
    def _fit_the_version(self) -> Self:
        if self.scorer != self.version:
            raise ValueError(f"rules {self.version} go with scorer {self.version}, not {self.scorer}")
        for part in (self, self.entries, self.code):
            if fault := version_fault(part, self.version):
                raise ValueError(fault)
        if self.markets and self.version == 1:
            raise ValueError("rules 1 have no key markets")
        if self.entries.kinds == "sealed" and not self.rounds:
            raise ValueError('a season without a schedule takes only code, so kinds cannot be "sealed"')
        if self.recovery == "operator" and self.reveal.seal == "self":
            raise ValueError(
                'recovery = "operator" needs seal = "operator" or "drand" under [reveal], since nobody could '
                "open what a lost key had sealed to itself"
            )
        return self

    @model_validator(mode="after")
    def _can_be_private(self) -> Self:
        needs = {
            "rules = 2": self.version > 1,
            'kind = "forward"': not self.held_out,
            'kinds = "sealed" under [entries], since code is run in public': self.entries.kinds == "sealed",
            'seal = "operator" under [reveal], since it has no reveals': self.reveal.seal == "operator",
        }
        if self.private and (unmet := [need for need, is_met in needs.items() if not is_met]):
            raise ValueError(f"a private season needs {unmet[0]}")
        return self

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        names = [*self.assets, *self.aliases]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f'"{twice}" stands twice among the assets and aliases')
        if strays := set(self.aliases.values()) - set(self.assets):
            raise ValueError(f'an alias stands for "{min(strays)}", which is not among the assets')
        if isinstance(self.benchmark, tuple) and len(self.benchmark) > len(self.assets):
            raise ValueError("the benchmark has more weights than the season has assets")
        if self.held_out and (self.entries.close is None or self.entries.late):
            raise ValueError("a held-out season needs entries.close, and takes no late entries")
        if not self.held_out and not self.rounds:
            raise ValueError("a forward season needs at least one round")
        check_rounds(self.rounds)
        try:
            RULEBOOKS[self.scorer].check_judging(self.judging)
        except ScoringError as error:
            raise ValueError(str(error)) from None
        return self


def version_fault(part: Wire, version: int) -> str | None:
    """Rules 2 need each key that they added for every season, and rules 1 take none of them."""
    for name, field in type(part).model_fields.items():
        is_added = not field.is_required() and name not in ("round_keys", "markets")
        if is_added and (name in part.model_fields_set) != (version > 1):
            return f"rules {version} {'need the' if version > 1 else 'have no'} key {name}"
    return None


def check_rounds(rounds: Sequence[Round]) -> None:
    for number, this in enumerate(rounds, 1):
        if not this.deadline < this.start < this.end:
            raise ValueError(f"round {number} needs a deadline, then a start, then an end, in that order")
    for number, (last, this) in enumerate(pairwise(rounds), 2):
        if this.start != last.end:
            raise ValueError(f"round {number} must start when the one before it ends, {show_time(last.end)}")
        if this.deadline <= last.deadline:
            raise ValueError(f"round {number} must have a later deadline than the one before it")


def scale(number: Decimal) -> int:
    """Cut toward zero, so that weights which keep a limit still keep it."""
    numerator, denominator = number.as_integer_ratio()
    scaled = abs(numerator) * WEIGHT_SCALE // denominator
    return scaled if numerator > 0 else -scaled
