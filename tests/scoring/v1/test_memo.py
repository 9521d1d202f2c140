"""The memo never changes a byte, and never repeats work."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.scorers import SCORERS, Memo
from scoring.v1 import cohort
from scoring.v1.inputs import Bars, EntryInput, NoDecision
from scoring.v1.presets import resolve
from scoring.v1.season import histories
from tests.scoring.v1.seasons import cut, decide, entry, season, walk

score = SCORERS[1]
EDGES = [18, 22, 23, 23, 30, 36, 41, 50, 57, 70]
ROUNDS = len(EDGES) - 1
QUICK = {"significance": {"resamples": 100}, "activity": True, "tail": True}


class World:
    """A season whose parts change as a league's can. It notes every decision that is asked for."""

    def __init__(self, preset="m6"):
        self.rng = np.random.default_rng(0)
        self.close = walk(self.rng, EDGES[-1], 3)
        self.close[self.rng.random(self.close.shape) < 0.1] = np.nan
        self.base = season(self.close, EDGES, [], preset=preset, gates=QUICK, fee_bps=5, missed="repeat")
        self.through, self.plans, self.hidden, self.asked, self.joined = 0, {}, {}, [], 0
        for _ in range(3):
            self.change("join", 0, 1)

    def plan(self):
        made = [decide(self.rng.uniform(-0.3, 0.3, 3), self.rng.dirichlet([1] * 5, 3)) for _ in range(ROUNDS)]
        return [NoDecision.MISSED if self.rng.random() < 0.2 else each for each in made]

    def change(self, kind, who, number):
        name = list(self.plans)[who % len(self.plans)] if self.plans else None
        if kind == "join":
            self.joined += 1
            name = f"entry-{self.joined}"
            self.plans[name], self.hidden[name] = [self.plan() for _ in range(1 + who % 3)], set()
        elif kind == "advance":
            self.through = min(self.through + 1 + who % 2, ROUNDS)
        elif kind == "rewind":
            self.through = max(self.through - 1, 0)
        elif kind == "hide":
            self.hidden[name] |= {number, min(self.through + 1, ROUNDS)}
        elif kind == "reveal":
            self.hidden[name] -= set(sorted(self.hidden[name])[number % 2 :][:1])
        elif kind == "seed":
            self.plans[name].append(self.plan())
        elif kind == "reorder":
            self.plans[name] = self.plans.pop(name)
        else:
            self.base = self.amended(kind, number)

    def amended(self, kind, number):
        if kind == "terms":
            return replace(self.base, terms=replace(self.base.terms, fee_bps=number))
        if kind == "rank":
            return replace(self.base, judging=resolve(("m6", "standard")[number % 2], QUICK))
        other = walk(self.rng, EDGES[-1], 4 if kind == "asset" else 3)
        if kind == "history":
            return replace(self.base, history=cut(other, 0, EDGES[0]))
        rounds = list(self.base.rounds)
        rounds[number - 1] = cut(other, EDGES[number - 1], EDGES[number])
        return replace(self.base, rounds=rounds)

    def entry(self, name):
        unknown = tuple(sorted(number for number in self.hidden[name] if number <= self.through))

        def run(plan):
            def decision(number):
                self.asked.append((name, number))
                return NoDecision.UNKNOWN if number in unknown else plan[number - 1]

            return decision

        return EntryInput(name, "executed", 0, tuple(map(run, self.plans[name])), unknown)

    def season(self, final=False):
        entries = [self.entry(name) for name in self.plans]
        return replace(self.base, rounds=self.base.rounds[: self.through], entries=entries, final=final)


KINDS = ["advance", "hide", "reveal"] * 5 + ["join", "rewind", "seed", "reorder"]
KINDS += ["terms", "rank", "history", "prices", "asset"]
CHANGES = st.tuples(st.sampled_from(KINDS), st.integers(0, 5), st.integers(1, ROUNDS))


@given(st.lists(st.lists(CHANGES, min_size=1, max_size=4), min_size=4, max_size=8))
def test_a_memo_never_changes_a_board(history):
    world, memo = World(), Memo()
    for index, changes in enumerate(history):
        for change in changes:
            world.change(*change)
        now = world.season(final=index % 4 == 3)
        assert score(now, memo) == score(now)


def test_a_new_board_reads_only_the_ids_of_old_rounds():
    world, memo = World(), Memo()
    for number in range(1, ROUNDS + 1):
        world.through, world.asked = number, []
        now = world.season(final=number == ROUNDS)
        emptied = [Bars(bars.id, None, None, None) for bars in now.rounds[:-1]]
        board = score(replace(now, rounds=[*emptied, now.rounds[-1]]), memo)
        assert world.asked == [(name, number) for name in world.plans]
        assert board == score(now)


def test_a_late_reveal_replays_one_entry_from_that_round():
    world, memo = World(), Memo()
    world.hidden["entry-2"] = {4, 6}
    for number in range(1, 8):
        world.through = number
        score(world.season(), memo)
    for revealed in (4, 6):
        world.hidden["entry-2"].remove(revealed)
        world.asked = []
        board = score(world.season(), memo)
        assert world.asked == [("entry-2", number) for number in range(revealed, 8)]
        assert board == score(world.season())


def test_a_late_entry_alone_plays_from_the_start():
    world, memo = World(), Memo()
    world.through = 3
    score(world.season(), memo)
    world.change("join", 0, 1)
    world.asked = []
    score(world.season(), memo)
    assert world.asked == [("entry-4", 1), ("entry-4", 2), ("entry-4", 3)]


def test_an_interrupted_update_is_not_built_upon():
    def interrupted(number):
        if number == 5:
            raise KeyboardInterrupt
        return NoDecision.FLAT

    world, memo = World(), Memo()
    world.through = 2
    score(world.season(), memo)
    world.through = 7
    now = world.season()
    with pytest.raises(KeyboardInterrupt):
        score(replace(now, entries=[each._replace(runs=(interrupted,)) for each in now.entries]), memo)
    assert score(now, memo) == score(now)


def test_an_entry_has_the_same_bits_in_any_field_and_in_any_batches(monkeypatch):
    rng = np.random.default_rng(3)
    close, edges = walk(rng, 120, 12), list(range(30, 121, 10))
    entries = [entry(str(index), *rng.uniform(-0.1, 0.1, (1 + index % 2, 9, 12))) for index in range(99)]
    crowd = season(close, edges, entries, fee_bps=2, impact_bps=10, borrow_bps=50)
    alone = replace(crowd, entries=[entries[7]._replace(trials=98)])
    (among,), bars = [row for row in score(crowd) if row.entry == "7"], histories(crowd).entries["7"]
    monkeypatch.setattr(cohort, "_CELLS", 1)
    assert score(alone)[0]._replace(position=None) == among._replace(position=None)
    own = histories(alone).entries["7"]
    assert (own.returns.tobytes(), own.u.tobytes()) == (bars.returns.tobytes(), bars.u.tobytes())
