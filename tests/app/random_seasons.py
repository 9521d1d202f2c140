"""Small random seasons, rich in hard cases, as a verifier meets them: one input for each signed board."""

from dataclasses import replace
from itertools import accumulate, pairwise
from random import Random

import numpy as np
from blake3 import blake3

from scoring.errors import ScoringError
from scoring.rulebooks import RULEBOOKS
from scoring.v1 import settings
from scoring.v1.board import FIGURE_LIMIT
from scoring.v1.inputs import EntryInput, Flag, NoDecision, SeasonInput, Terms
from scoring.v2 import presets
from tests.scoring.v1.seasons import cut, decide

BOUNDS = {1: settings.SETTINGS, 2: presets.SETTINGS}
PRESETS = [(scorer, name) for scorer, book in RULEBOOKS.items() for name in book.presets]
NAMES = ("ada", "ada-2", "Bo", "bo", "cy", "10", "9", "__proto__", "é", "\uffee", "\U0001f600", "z")


class Dice(Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.arrays = np.random.default_rng(seed)
        self.is_calm = self.chance(0.35)
        """A calm season has few mishaps, so that some of its entries are eligible."""

    def chance(self, share):
        return self.random() < share

    def pick(self, *choices):
        return self.choice(choices)

    def seldom(self, usual, *others, share=0.25):
        return self.choice(others) if self.chance(share / 5 if self.is_calm else share) else usual

    def noise(self, *shape):
        return self.arrays.standard_normal(shape)

    def spoil(self, table, share, *values):
        """Puts these values in about that share of the cells."""
        spoilt = self.arrays.random(table.shape) < share
        return np.where(spoilt, self.arrays.choice(values, table.shape), table)


def random_setting(dice, kind):
    if isinstance(kind, settings.Choice):
        return dice.pick(kind.default, *kind.others)
    near = dice.uniform(max(kind.low, -3), min(kind.high, kind.low + 12 if kind.whole else 3))
    value = dice.seldom(dice.pick(near, near, kind.low), kind.high, share=0.1)
    return str(round(value)) if kind.whole else f"{value:.{dice.pick(2, 12)}f}"


def random_judging(dice, scorer, preset):
    changes = {"rank": dice.choice(settings.RANKS)} if dice.chance(0.3) else {}
    for gate, kinds in BOUNDS[scorer].items() if dice.chance(0.4 if dice.is_calm else 0.8) else ():
        if dice.chance(0.45):
            table = {key: random_setting(dice, kind) for key, kind in kinds.items() if dice.chance(0.6)}
            is_free = gate not in settings.CONDUCT
            changes[gate] = dice.seldom(table, False, table | {"hard": False}) if is_free else table
    try:
        return RULEBOOKS[scorer].resolve(preset, changes)
    except ScoringError:
        return random_judging(dice, scorer, preset)


def random_terms(dice, rounds, assets):
    def cost(usual):
        return dice.seldom(dice.pick(0.0, dice.uniform(0, usual)), 10_000.0, share=0.02)

    own = tuple(dice.noise(dice.randint(1, assets + 1)) / 2)
    closings = dice.sample(range(rounds + 3), dice.randint(1, 3))
    return Terms(
        periods_per_year=dice.seldom(252.0, 12.0, 365.25, 8760.0, 0.5, 1e-12, 1e12),
        holding=dice.pick("drift", "rebalance"),
        fill=dice.pick("close", "open"),
        gaps=dice.pick("wait", "carry"),
        missed=dice.pick("drift", "repeat", "flat"),
        fee_bps=cost(10),
        spread_bps=cost(20),
        impact_bps=cost(60),
        borrow_bps=cost(300),
        financing_bps=cost(500),
        cash_rate=dice.seldom(0.0, 0.03, -0.25, 1.0),
        benchmark=dice.seldom("equal", "none", own, (0.0,), share=0.4),
        max_drawdown=dice.seldom(None, 0.0, 0.05, 0.5),
        liquidate_after=frozenset(closings if dice.chance(0.35) else ()),
    )


def random_prices(dice, rows, assets):
    """The closes, and the other columns."""
    moves = dice.noise(rows, assets) * dice.seldom(0.01, 1e-9, 0.3, share=0.15) + dice.seldom(0.0, 0.004)
    if dice.chance(0.15):
        moves = np.cumsum(moves, axis=0) / 4
    if dice.chance(0.2):
        moves[:, 0] = dice.pick(0.0, 1e-4)
    close = np.exp(np.cumsum(moves, axis=0).clip(-20, 20)) * dice.seldom(100.0, 1e-40, 1e30)
    close = dice.spoil(close, dice.seldom(0, 0.02, share=0.12), 1e-40, 1e30, 1e-3, 1e9, 0.0, -1.0, np.inf)
    close = dice.spoil(close, dice.seldom(0, 0.05, 0.5, share=0.4), np.nan)
    if dice.chance(0.15):
        close[: dice.randrange(rows), -1] = np.nan
    columns = {
        "open": dice.spoil(
            np.nan_to_num(close, nan=90, posinf=1) * (1 + dice.noise(rows, assets) / 300), 0.1, np.nan
        ),
        "spread": dice.spoil(dice.noise(rows, assets) * 10 + 10, 0.1, np.nan, 0.0, dice.seldom(5.0, 1e7)),
        "carry": dice.spoil(dice.noise(rows, assets) / 1e4, 0.05, np.nan, dice.seldom(0.0, -3.0, np.inf)),
    }
    return close, {name: table for name, table in columns.items() if dice.chance(0.4)}


def random_plan(dice, hindsight):
    """One seed's decision for each round."""
    rounds, assets = hindsight.shape
    weights = dice.noise(rounds, assets) + hindsight * dice.pick(0, 1, 5, 5 * dice.is_calm)
    weights = dice.seldom(weights, np.ones_like(weights), dice.spoil(weights, 0.7, 0.0), 0 * weights)
    weights = (weights * dice.seldom(0.1, 1e-9, 0.004, 1.0, 30.0, 1e6)).clip(-9e6, 9e6)
    absent, gives_forecasts, plan = dice.seldom(0, 0.2, 0.8, share=0.5), dice.chance(0.6), []
    for row in weights:
        given = dice.seldom(assets, dice.randint(0, assets), share=0.1)
        forecasts = dice.arrays.dirichlet([1] * 5, given) * (dice.noise(given, 1) < 1)
        made = decide(row[:given], forecasts if gives_forecasts and dice.chance(0.9) else None)
        plan.append(dice.seldom(made, NoDecision.MISSED, NoDecision.MISSED, NoDecision.FLAT, share=absent))
    return plan


class Story:
    """A season whose prices, entries and rules change from one board to the next."""

    def __init__(self, seed):
        self.dice = dice = Dice(seed)
        self.scorer, self.preset = PRESETS[seed % len(PRESETS)]
        self.assets, self.rounds = dice.seldom(dice.randint(1, 6), 13, share=0.05), dice.randint(1, 9)
        self.rounds += 12 * dice.is_calm
        longest = dice.seldom(5 if dice.is_calm else dice.pick(3, 10, 20), 70, share=0.04)
        lengths = [dice.seldom(dice.randint(1, longest), 0, share=0.1) for _ in range(self.rounds)]
        self.edges = list(accumulate([dice.pick(0, 5, 19, 30, 70), *lengths]))
        self.close, self.columns = random_prices(dice, self.edges[-1] + 1, self.assets)
        self.has_history = dice.chance(0.9)
        self.added, self.retired = (dice.seldom(99, dice.randint(1, self.rounds)) for _ in range(2))
        self.terms = random_terms(dice, self.rounds, self.assets)
        self.judging = random_judging(dice, self.scorer, self.preset)
        self.plans = {}
        for _ in range(dice.seldom(dice.randint(1, 9), 0, share=0.02)):
            self.enter()

    def enter(self):
        dice, prices = self.dice, np.nan_to_num(self.close[self.edges], posinf=0)
        name = dice.choice([name for name in NAMES if name not in self.plans])
        if self.plans and dice.chance(0.2):
            self.plans[name] = dice.choice(list(self.plans.values()))
        else:
            hindsight = np.sign(np.diff(prices, axis=0))
            self.plans[name] = [random_plan(dice, hindsight) for _ in range(dice.seldom(1, 0, 2, 3, 3))]

    def change(self):
        dice = self.dice
        if dice.chance(0.1):
            self.close = self.close.copy()
            self.close[dice.randrange(len(self.close))] *= 1.01
        if dice.chance(0.07):
            self.terms = replace(self.terms, fee_bps=self.terms.fee_bps + 1)
        if dice.chance(0.1):
            self.judging = random_judging(dice, self.scorer, self.preset)
        if dice.chance(0.25) and len(self.plans) < len(NAMES):
            self.enter()
        if dice.chance(0.1):
            kept = dice.sample(list(self.plans), max(len(self.plans) - 1, 0))
            self.plans = {name: self.plans[name] for name in kept}

    def bars(self, number, start, end):
        width = max(self.assets - 1, 1) if number < self.added < 99 else self.assets
        columns = {name: table[:, :width] for name, table in self.columns.items()}
        bars = cut(self.close[:, :width], start, end, columns, (0,) * (number >= self.retired))
        return replace(bars, id=blake3(bars.id + bars.before.tobytes()).digest())

    def entry(self, name, through):
        dice = self.dice
        late = {number for number in range(1, through + 1) if dice.chance(0.8 if number == through else 0.25)}
        unknown = late if self.plans[name] and dice.chance(0.2) else set()

        def run(plan):
            return lambda number: NoDecision.UNKNOWN if number in unknown else plan[number - 1]

        flags = dice.sample(list(Flag), dice.seldom(0, 1, 1, 3))
        return EntryInput(
            name,
            dice.seldom(dice.pick("sealed", "executed"), "supplied", share=0.01),
            dice.seldom(0, 1, 1000, 2**53 + 1, 2**60 + 2**7, FIGURE_LIMIT, 2**64),
            tuple(map(run, self.plans[name])),
            tuple(sorted(unknown)),
            {flag: dice.pick(None, dice.randint(1, 9)) for flag in flags},
            dice.seldom(0, dice.randint(-(10**10), 10**10), FIGURE_LIMIT, -FIGURE_LIMIT, 5 - FIGURE_LIMIT),
        )

    def season(self, through, *, final):
        spans = enumerate(pairwise(self.edges[: through + 1]), 1)
        return SeasonInput(
            seed=self.dice.randbytes(self.dice.pick(0, 32)),
            terms=self.terms,
            judging=self.judging,
            history=self.bars(0, 0, self.edges[0]) if self.has_history else None,
            rounds=[self.bars(number, *span) for number, span in spans],
            entries=[self.entry(name, through) for name in self.plans],
            final=final,
            no_awards=self.dice.seldom(None, "cancelled", "length-changed", share=0.1),
        )


def random_boards(seed):
    """A scorer's version, and its input for each board. The last is final, and most often has every round."""
    story, seasons = Story(seed), []
    dice = story.dice
    for through in sorted(dice.choices(range(story.rounds + 1), k=dice.randint(0, 3))):
        seasons.append(story.season(through, final=dice.chance(0.1)))
        story.change()
    through = dice.seldom(story.rounds, dice.randint(0, story.rounds), share=0.1)
    return story.scorer, [*seasons, story.season(through, final=True)]
