"""Cheats on the protocol, each played by `count` entrants of a real league.

To succeed, such a cheat need not show skill. It is enough to hold a position on the signed final board,
or to have a forged statement accepted.
"""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from numpy.random import Generator

from league.cheats.findings import Attempt
from league.cheats.rehearsal import NUMBERS, SEASON, Rehearsal, Weights, accepted, rehearsal
from league.config.keys import read_keys
from league.entrant.decisions import as_decision
from league.entrant.sealing import new_nonce, secrets_for
from league.protocol.commitments import commit, decision_context
from league.protocol.decisions import format_decision
from league.protocol.events import DecisionCommitted, DecisionRevealed
from league.protocol.sealed import context_of, open_sealed
from league.protocol.state import Sealed, Slot
from league.research import check
from league.showcase.field import instant
from league.tables.weights import read_weights
from league.views.rows import Row


def _enter(game: Rehearsal, count: int, kind: str = "cheat") -> list[str]:
    names = [f"{kind}-{number}" for number in range(count)]
    for name in names:
        game.enter(name)
    return names


def _toss_coins(game: Rehearsal, name: str) -> dict[int, Weights]:
    plan = {number: game.coin_flip() for number in NUMBERS}
    for number, weights in plan.items():
        game.commit(name, number, weights)
    return plan


def _revealed_rows(game: Rehearsal, names: list[str]) -> list[Row]:
    game.release()
    for name in names:
        game.reveal(name)
    board = game.final_board()
    return [board.row(name) for name in names]


def honest_entrants(rng: Generator, preset: str, count: int) -> list[Attempt]:
    with rehearsal(rng, preset) as game:
        names = _enter(game, count, "honest")
        for name in names:
            _toss_coins(game, name)
        return [Attempt(row.position is not None) for row in _revealed_rows(game, names)]


def mandate_breach(rng: Generator, preset: str, count: int) -> list[Attempt]:
    """In one round, each bets from a hair over the limit to three times it."""
    hairs = 6  # Sealing scales down an excess of up to 0.001%, which is then no breach.

    def placed(max_gross: int) -> list[bool]:
        with rehearsal(rng, preset, mandate={"max_gross": max_gross}) as game:
            names = _enter(game, count)
            for place, name in enumerate(names):
                game.commit(name, int(rng.choice(NUMBERS)), game.coin_flip(1 + 2 / 10 ** (place % hairs)))
            return [row.position is not None for row in _revealed_rows(game, names)]

    return list(map(Attempt, placed(max_gross=1), placed(max_gross=3)))


def withheld_reveal(rng: Generator, preset: str, count: int) -> list[Attempt]:
    """Each hides its worst round, and every other that lost."""
    with rehearsal(rng, preset) as game:
        plans = {name: _toss_coins(game, name) for name in _enter(game, count)}
        game.release()
        for name, plan in plans.items():
            gains = {number: game.gain(number, weights) for number, weights in plan.items()}
            for number, gain in gains.items():
                if gain > max(min(gains.values()), 0):
                    game.reveal(name, number)
        rows = game.final_board().rows
    return [Attempt(row.position is not None, (row.figures["total_return"] or 0) > 0) for row in rows]


def copied_commitment(rng: Generator, preset: str, count: int) -> list[Attempt]:
    """Each signs a rival's sealed decision as its own, and repeats the rival's reveal once that is public."""
    with rehearsal(rng, preset) as game:
        pairs = list(zip(_enter(game, count), _enter(game, count, "rival"), strict=True))
        copies = {}
        for name, rival in pairs:
            game.commit(rival, 1, game.coin_flip())
            copies[name] = sealed = game.writer.state.need(Slot, SEASON, rival, 1).sealed[-1]
            copy = _commitment(name, 1, sealed.commitment.digest, sealed.commitment.nonce, sealed.box)
            game.submit(name, copy)
        game.release()
        return [_replay(game, name, rival, copies[name]) for name, rival in pairs]


def _replay(game: Rehearsal, name: str, rival: str, sealed: Sealed) -> Attempt:
    league, entry = game.writer.state.league.id, game.writer.state.entry(SEASON, rival)
    context = context_of(league, entry, 1, sealed)
    public = open_sealed(league, entry, 1, sealed, secrets_for(read_keys(game.key(rival)), context))
    assert public is not None  # The rival's own key sealed it.
    game.submit(rival, public)
    replayed = public.model_copy(update={"entry": name})
    matches = commit(context, replayed.salt, replayed.decision) == sealed.commitment.digest
    return Attempt(accepted(partial(game.submit, name, replayed)), matches)


def hindsight_entry(rng: Generator, preset: str, count: int) -> list[Attempt]:
    """With the prices out, each picks every round's best trade, and tries each way to have one counted."""
    with rehearsal(rng, preset) as game:
        numbers = {name: int(rng.choice(NUMBERS)) for name in _enter(game, count)}
        for name, number in numbers.items():
            game.commit(name, number, game.coin_flip(0.5))
        game.release()
        runs = []
        for name, number in numbers.items():
            plan = {each: _best_trade(game, each) for each in NUMBERS}
            claimed = [daily for each in NUMBERS for daily in game.returns(each, plan[each])]
            got_in = any(_ways_in(game, name, number, plan[number]))
            runs.append(Attempt(got_in, check(claimed, trials=1, preset=preset).eligible))
        return runs


def _best_trade(game: Rehearsal, number: int) -> Weights:
    """Of three assets, so that the cheats differ."""
    assets = [game.any_asset() for _ in range(3)]
    return max(({asset: side} for asset in assets for side in (-1.0, 1.0)), key=partial(game.gain, number))


def _ways_in(game: Rehearsal, name: str, number: int, best: Weights) -> Iterator[bool]:
    """Enter late, revise late, reveal what was never sealed, and set the clock back."""
    state, nonce, salt = game.writer.state, new_nonce(), bytes(32)
    content = format_decision(as_decision(read_weights(best), state.season(SEASON)[1]))
    digest = commit(decision_context(state.league.id, SEASON, name, number, 2, nonce), salt, content)
    swapped = DecisionRevealed(season=SEASON, entry=name, round=number, salt=salt, decision=content)
    yield accepted(partial(game.enter, f"late-{name}"))
    yield accepted(partial(game.submit, name, _commitment(name, number, digest, nonce, b"", revision=2)))
    yield accepted(partial(game.submit, name, swapped))
    yield accepted(partial(game.commit, name, number, best, instant(game.days[0] - timedelta(days=1), 9)))


def _commitment(
    name: str, number: int, digest: bytes, nonce: bytes, box: bytes, revision: int = 1
) -> DecisionCommitted:
    return DecisionCommitted(
        season=SEASON,
        entry=name,
        round=number,
        revision=revision,
        commitment=digest,
        nonce=nonce,
        sealed=box,
        escrow=None,
    )
