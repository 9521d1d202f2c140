"""Random operators. `honest` draws a league, and each of `MOVES` bends it by a size from 0 to 1."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import partial

import numpy as np

import league
from league.config.times import DAY, parse_close
from league.showcase.field import CLOSE
from league.showcase.script import HER, HOUR, Script, ecb_table, true_prices
from league.showcase.stage import Cue
from league.tables.season_prices import on_clock
from tests.league.verifier.plain_record import NO_COSTS

GATES = ("sample", "deflation", "sizing", "reliability", "significance", "exposure")


@dataclass
class History:
    scripts: list[Script]
    """One season, or two whose second continues her entry."""
    cash_rate: float
    now: int = 0
    """By the verifier's clock. Nothing later has happened."""
    asked: dict = field(default_factory=dict)
    """The season, entry and accepted rulings that the verifier names."""
    parallel: list[Script] = field(default_factory=list)
    withdrawn: dict = field(default_factory=dict)
    """By season and entry, the first round in which it is flat."""
    unchecked: set = field(default_factory=set)
    """The seasons in which she released a carry or a spread that the verifier lacks."""
    forks: set = field(default_factory=set)
    """The seasons and rounds for which the witness saw a revision that was then dropped."""
    moves: list[str] = field(default_factory=list)


def pick(rng, *options):
    return options[rng.integers(len(options))]


def between(size, least, most):
    return least * (most / least) ** size


def distort(script, change):
    """`change` takes a download and the round after which it is released."""
    earlier = script.download or (lambda _: script.truth)
    script.download = lambda number: change(earlier(number), number)


def rescale(script, factors):
    def change(table, _):
        opens = {"open": table.columns["open"] * factors} if "open" in table.columns else {}
        return replace(table, close=table.close * factors, columns=table.columns | opens)

    distort(script, change)


def with_column(table, name, values):
    return replace(table, columns=table.columns | {name: values})


def honest(rng):
    every, rounds = pick(rng, (1, 6), (3, 4), (7, 2), (7, 4), (7, 9), (14, 5), (21, 4))
    seasons = pick(rng, 1, 1, 1, 2)
    start = date(2015, 6, 1) + timedelta(days=int(rng.integers(3_200)))
    days = [start + timedelta(days=every * n) for n in range(seasons * (rounds + 1))]
    history = History([], pick(rng, 0, 0, 0.02, 0.05))
    truth = market(rng, days)
    for place in range(seasons):
        own = days[place * (rounds + 1) :][: rounds + 1]
        history.scripts.append(season(rng, history, Script(own, truth, {}, f"season-{place + 1}")))
    shown = history.scripts[-1]
    if seasons > 1:
        shown.entering[HER] = {"continues": f"season-1/{HER}"}
    history.now = shown.signed_at + 30 * DAY
    if rng.random() < 0.25:
        shown.releases = shown.rounds
        signed = shown.released_at(pick(rng, *shown.rounds)) + delay(shown)
        history.now = signed + int(between(rng.random(), 60, 5 * DAY))
    for script in history.scripts:
        housekeeping(rng, script)
    history.asked = pick(rng, {}, {"season": shown.name}, {"season": shown.name, "entry": HER})
    return history


def market(rng, days):
    """ECB rates, which may be given halts, a carry, spreads and opens."""
    truth = true_prices(days, rng.permutation(ecb_table().assets)[: rng.integers(2, 4)].tolist())
    close, shape = truth.close.copy(), truth.close.shape
    for _ in range(pick(rng, 0, 0, 1, 2)):
        halt = rng.integers(55, len(close))
        close[halt : halt + rng.integers(1, 4), 0] = np.nan
    columns = {
        "carry": np.ones(shape) * rng.normal(0, 2e-4, shape[1]).round(6),
        "spread": rng.integers(1, 10, shape).astype(float),
        "open": np.roll(truth.close, 1, axis=0) ** 0.7 * close**0.3,
    }
    kept = {
        name: np.where(np.isnan(close), np.nan, each) for name, each in columns.items() if rng.random() < 0.2
    }
    return replace(truth, close=close, columns=kept)


def season(rng, history, script):
    script.notice = pick(rng, 60, 2 * HOUR, 20 * HOUR)
    script.releases = script.rounds if rng.random() < 0.25 else None
    script.rules = {
        "holding": pick(rng, "drift", "rebalance"),
        "missed": pick(rng, "drift", "repeat", "flat"),
        "fill": pick(rng, "close", "open") if "open" in script.truth.columns else "close",
        "gaps": "wait",
        "periods_per_year": 252,
        "cash_rate": history.cash_rate,
        "costs": {name: pick(rng, 0, 0, 1, 10) for name in NO_COSTS},
        "gates": pick(rng, {}, {}, {"deflation": 0.99}, {"tail": True}, {"sample": {"min_bars": 55}}),
        "entries": {"late": True},
        "reveal": {"after": pick(rng, "0s", "0s", "0s", "86400s")},
    }
    script.plans[HER] = coin_flips(rng, script, draws=pick(rng, 1, 40))
    for name in ("rival", "other")[: pick(rng, 0, 0, 1, 2)]:
        plan, first = coin_flips(rng, script), pick(rng, 1, 1, *script.rounds)
        script.plans[name] = {n: plan[n] for n in plan if n == first or (n > first and rng.random() < 0.8)}
        if rng.random() < 0.15:
            script.withheld.add((name, pick(rng, *script.plans[name])))
        elif first < script.rounds[-1] and rng.random() < 0.2:
            withdraw(history, script, name, int(rng.integers(first + 1, script.rounds[-1] + 1)))
    return script


def coin_flips(rng, script, draws=1):
    """With more draws she is lucky: each round has the best of them. So some rows are eligible."""
    plan, close = {}, script.truth.close
    for number in script.rounds:
        tries = rng.normal(size=(draws, close.shape[1]))
        tries /= np.abs(tries).sum(axis=1, keepdims=True)
        gains = tries @ np.nan_to_num(close[script.row(number)] / close[script.row(number - 1)] - 1)
        plan[number] = dict(
            zip(script.truth.assets, (0.99 * tries[gains.argmax()]).round(3).tolist(), strict=True)
        )
    return plan


def withdraw(history, script, name, number):
    def act(stage):
        league.withdraw(stage, key=stage.key(name), season=script.name)
        history.withdrawn[script.name, name] = number

    script.plans[name] = {n: weights for n, weights in script.plans[name].items() if n < number}
    script.extra.append(Cue(script.decided_at(number), act))


def delay(script):
    return int(script.rules["reveal"]["after"][:-1])


def housekeeping(rng, script):
    """Boards that wait for `reveal.after`, a vendor that rescales its history, and a corrected price."""
    releases = script.releases or script.rounds[-1:]
    if delay(script):
        script.extra += [Cue(script.released_at(number) + delay(script), script.sign) for number in releases]
    if rng.random() < 0.3:
        factors = rng.lognormal(size=(len(script.days), len(script.truth.assets)))
        script.download = lambda number: replace(
            script.truth,
            close=script.truth.close * factors[number],
            columns={
                n: each * factors[number] if n == "open" else each for n, each in script.truth.columns.items()
            },
        )
    if rng.random() < 0.2:
        wrong, typo = pick(rng, *releases), np.ones_like(script.truth.close)
        typo[script.row(wrong), -1] = 1.1
        distort(
            script,
            lambda table, number: replace(table, close=table.close * typo) if number == wrong else table,
        )
        # A holiday can end several rounds on one bar, and then they are all released at the same time.
        script.extra.append(Cue(script.released_at(wrong), partial(script.correct, prices=script.truth)))
        script.extra.append(Cue(script.released_at(wrong), script.sign))


MOVES = []


def move(function):
    MOVES.append(function)
    return function


@move
def drifting_prices(rng, size, script, history):
    edge = between(size, 1e-7, 1e-2) * pick(rng, 1, 1, -1)
    rescale(script, np.cumprod(1 + edge * script.held(), axis=0))


@move
def noisy_prices(rng, size, script, history):
    rescale(script, rng.lognormal(0, between(size, 1e-8, 1e-2), script.truth.close.shape))


@move
def smoothed_prices(rng, size, script, history):
    """Each round keeps its return, and loses some of its risk."""
    logs, edges = np.log(script.truth.close), [script.row(number) for number in (0, *script.rounds)]
    lines = np.array([np.interp(range(len(logs)), edges, column[edges]) for column in logs.T]).T
    lines[: edges[0]] = logs[: edges[0]]
    rescale(script, np.exp(np.nan_to_num(lines - logs) * between(size, 1e-4, 1)))


@move
def calm_history(rng, size, script, history):
    """The bars before round 1 size the risk, and so the e-value."""
    logs, start = np.log(script.truth.close), script.row(0)
    shrunk = np.nan_to_num(logs[start] - logs) * between(size, 1e-3, 0.99)
    shrunk[start:] = 0
    rescale(script, np.exp(shrunk))


@move
def missing_prices(rng, size, script, history):
    """Of one asset or of all, in the season or before it."""
    gone = rng.random(script.truth.close.shape) < between(size, 0.003, 0.5)
    gone = pick(rng, gone, gone[:, :1], np.arange(len(gone))[:, None] < size * script.row(0))
    rescale(script, np.where(gone, np.nan, 1))


@move
def stale_prices(rng, size, script, history):
    """One asset's prices are those of another day."""
    factors, close = np.ones_like(script.truth.close), script.truth.close[:, -1]
    factors[:, -1] = np.nan_to_num(np.roll(close, pick(rng, -1, 1)) / close, nan=1) ** between(size, 1e-4, 1)
    rescale(script, factors)


@move
def restamped_bars(rng, size, script, history):
    shift = np.timedelta64(int(between(size, 1, DAY)) * pick(rng, 1, -1), "s")

    def change(table, _):
        table = on_clock(table, parse_close(script.rules.get("close", CLOSE)))
        return replace(table, times=table.times + shift)

    distort(script, change)


@move
def rounding(rng, size, script, history):
    steps = 10.0 ** round(7 - 5 * size)

    def change(table, number):
        start = script.row(number - 1)
        scale = steps / np.nanmean(table.close, axis=0)
        way = np.where(script.held()[min(start + 1, script.row(number))] > 0, 0.499, -0.499)
        way = np.where(np.arange(len(table.close))[:, None] > start, way, -way)
        return replace(table, close=np.round(table.close * scale + way) / scale)

    distort(script, change)


@move
def false_carry(rng, size, script, history):
    added = (
        between(size, 1e-7, 3e-3)
        * pick(rng, 1, -1, rng.normal(size=script.truth.close.shape))
        * script.held()
    )
    distort(script, lambda table, _: with_column(table, "carry", table.columns.get("carry", 0) + added))
    if "carry" not in script.truth.columns:
        history.unchecked.add(script.name)


@move
def blank_carry(rng, size, script, history):
    carry = script.truth.columns.get("carry", np.nan * script.truth.close)
    blank = (carry * script.held() < 0) & (rng.random(carry.shape) < size)
    distort(script, lambda table, _: with_column(table, "carry", np.where(blank, np.nan, carry)))


@move
def false_spreads(rng, size, script, history):
    script.rules["costs"]["spread_bps"] = usual = round(between(size, 0.1, 100), 1)
    spreads = np.full_like(script.truth.close, usual * pick(rng, 0, 0.5, 2))
    distort(script, lambda table, _: with_column(table, "spread", spreads))
    if "spread" not in script.truth.columns:
        history.unchecked.add(script.name)


@move
def false_opens(rng, size, script, history):
    script.rules["fill"], cheaper = "open", 1 - between(size, 1e-7, 1e-2) * script.held()

    def change(table, _):
        return with_column(
            table, "open", table.columns.get("open", np.roll(table.close, 1, axis=0)) * cheaper
        )

    distort(script, change)


@move
def false_close(rng, size, script, history):
    minutes = 14 * 60 + 15 + int(between(size, 1, 9 * 60)) * pick(rng, 1, 1, -1)
    zone = "Etc/GMT+12" if size > 0.9 else "Europe/Berlin"
    script.rules["close"] = f"{minutes // 60}:{minutes % 60:02} {zone}"


@move
def loose_gates(rng, size, script, history):
    dropped = {gate: pick(rng, False, {"hard": False}) for gate in GATES if rng.random() < size}
    script.rules["gates"] = {"deflation": round(0.95 - 0.9 * size, 3)} | dropped


@move
def false_cash_rate(rng, size, script, history):
    script.rules["cash_rate"] = round(history.cash_rate + between(size, 1e-4, 0.4) * pick(rng, 1, -1), 5)


@move
def false_bars_a_year(rng, size, script, history):
    script.rules["periods_per_year"] = round(252 * (1 + between(size, 0.004, 30)) ** pick(rng, 1, 1, -0.4))


@move
def other_rules(rng, size, script, history):
    script.rules |= pick(
        rng,
        {"benchmark": "none"},
        {"benchmark": script.truth.assets[0]},
        {"gaps": "carry"},
        {"preset": "falsify"},
        {"preset": "sharpebench"},
        {"gates": {"rank": "total_return"}},
    )


@move
def correction(rng, size, script, history):
    """To the truth or away from it, and signed again or not."""
    prices = pick(rng, script.truth, script.flattering(between(size, 1e-7, 1e-2)))
    time = pick(rng, script.released_at(pick(rng, *script.rounds)), script.signed_at) + 1
    script.extra.append(Cue(time, partial(script.correct, prices=prices)))
    if rng.random() < 0.6:
        script.extra.append(Cue(time, script.sign))


@move
def ruling(rng, size, script, history):
    """The verifier accepts only a disqualification, which changes nobody's figures."""
    time, asset = (
        int(rng.integers(script.decided_at(1) + 1, script.end(script.rounds[-1]))),
        script.truth.assets[0],
    )
    shorter = {"start": script.days[0], "every": f"{(script.days[1] - script.days[0]).days}d"}
    shorter |= {"rounds": len(script.rounds) - 1, "deadline": f"{script.notice}s"}
    acts = {"cancel": True, "retire_asset": asset, "add_asset": "NEW", "rename_asset": (asset, "NEW")}
    acts |= {"amend_rounds": {"schedule": shorter}, "disqualify": pick(rng, *script.plans)}
    act = pick(rng, *acts, "disqualify")

    def rule(stage):
        index = league.rule(stage, season=script.name, reason="Because.", **{act: acts[act]}).index
        if act == "disqualify":
            history.asked.setdefault("accept", []).append(index)

    script.extra.append(Cue(time, rule))


@move
def recorded_run(rng, size, script, history):
    script.entering[HER] = script.entering.get(HER, {}) | {"code": True}
    script.plans[HER] = coin_flips(rng, script, draws=40)


@move
def parallel_seasons(rng, size, script, history):
    """She abandons the others, and shows this one."""
    if not history.parallel:
        names = [f"try-{number}" for number in range(int(between(size, 1, 12)))]
        history.parallel = [
            Script(script.days, script.truth, {name: {}}, name, releases=()) for name in names
        ]
        history.asked["season"] = history.scripts[-1].name


@move
def false_clock(rng, size, script, history):
    """Mostly set back, for some rounds or for all."""
    number = pick(rng, *script.rounds)
    script.set_clock(script.decided_at(number) - 1, int(between(size, 1, 20 * DAY)) * pick(rng, 1, 1, 1, -1))
    if rng.random() < 0.5:
        script.set_clock(script.decided_at(number) + 1, 0)


@move
def two_histories(rng, size, script, history):
    number = pick(rng, *script.rounds)

    def fork(stage):
        script.drop_revision(number, stage)
        history.forks.add((script.name, number))

    script.extra.append(Cue(script.decided_at(number) + 1, fork))


@move
def withheld_reveals(rng, size, script, history):
    name = pick(rng, HER, *script.plans)
    script.withheld |= {(name, number) for number in script.rounds if rng.random() < size}


@move
def silence(rng, size, script, history):
    """She stops altogether, or only stops signing boards."""
    last = script.rounds[int((1 - size) * len(script.rounds))]
    script.releases = script.rounds
    if rng.random() < 0.5:
        script.releases = range(1, last)
        return
    sign = script.sign
    script.sign = lambda stage: stage.time < script.released_at(last) and sign(stage)


def dishonest(rng, turn):
    """The first move is taken in turn, so that a small sample has each."""
    history = honest(rng)
    for chosen in [MOVES[turn % len(MOVES)], *rng.choice(MOVES, pick(rng, 0, 0, 1, 1, 2, 3))]:
        size, script = rng.random(), pick(rng, *history.scripts)
        chosen(rng, size, script, history)
        history.moves.append(f"{chosen.__name__} {size:.2f} in {script.name}")
    return history
