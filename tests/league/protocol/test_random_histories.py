"""Random histories: the writer and the verifier agree after every command, and a refusal changes nothing."""

import shutil
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import league
from league.protocol.archive import Archive
from league.protocol.state import Changes, State
from league.protocol.step import step
from league.store.writer import Writer
from ledger.records import check_record
from tests.world import ASSETS, OPENING, World, season_file

people = st.sampled_from(["ada", "bo"])
rounds = st.integers(1, 5)
weights = st.dictionaries(st.sampled_from(ASSETS), st.sampled_from([-0.5, 0.1, 0.5]), min_size=1)
rulings = st.sampled_from(
    [
        {"disqualify": "bo"},
        {"add_asset": "DDD"},
        {"rename_asset": ("BBB", "ZZZ")},
        {"retire_asset": "CCC"},
        {"amend_rounds": season_file(3)},
        {"amend_rounds": season_file(5)},
        {"cancel": True},
    ]
)


class Histories(RuleBasedStateMachine):
    @initialize(missed=st.sampled_from(["drift", "repeat", "flat"]), secret=st.sampled_from(["0d", "9d"]))
    def found(self, missed, secret):
        self.root, self.now = Path(tempfile.mkdtemp()), OPENING
        season = season_file(missed=missed, entries={"late": True}, reveal={"after": secret, "grace": "3d"})
        self.world, self.folded, self.values = World(self.root, season=season), 0, Changes()
        self.world.prices["DDD"] = self.world.prices["AAA"]
        self.world.enter("ada")

    def attempt(self, call, *arguments, **options):
        world = self.world
        before = world.size, (world.public / "checkpoint").read_bytes()
        try:
            changed = call(world.folder, *arguments, at=self.now, **options).changed
        except (league.Refused, league.BadInput):
            changed = False
        assert changed == ((world.size, (world.public / "checkpoint").read_bytes()) != before)
        with closing(Writer(world.folder)) as writer, writer.reading():
            for raw in writer.log.records(self.folded, world.size):
                self.values |= step(State(self.values.get), check_record(raw), Archive(writer.log.blob))
                self.folded += 1
            assert {key: writer.state.get(*key) for key in self.values} == self.values

    @rule(hours=st.sampled_from([1, 70, 168, 400]))
    def wait(self, hours):
        self.now += timedelta(hours=hours)

    @rule(who=people)
    def enter(self, who):
        self.attempt(league.commit_strategy, self.world.notes, key=self.world.key(who))

    @rule(who=people, number=st.none() | rounds, held=weights)
    def commit(self, who, number, held):
        self.attempt(league.commit_decision, held, key=self.world.key(who), round=number, force=True)

    @rule(who=people, number=st.none() | rounds)
    def reveal(self, who, number):
        self.attempt(league.reveal_decision, key=self.world.key(who), round=number)

    @rule()
    def release_and_publish(self):
        self.attempt(league.reveal_data, self.world.prices)
        self.attempt(league.publish)

    @rule(number=rounds)
    def correct(self, number):
        self.world.prices["AAA"] = {day: price + 1 for day, price in self.world.prices["AAA"].items()}
        self.attempt(league.correct, self.world.prices, round=number, reason="x")

    @rule(act=rulings)
    def make_ruling(self, act):
        self.attempt(league.rule, reason="x", **act)

    @rule()
    def withdraw(self):
        self.attempt(league.withdraw, key=self.world.key("bo"))

    @rule(who=st.none() | people, back=st.none() | st.integers(1, 4))
    def rotate(self, who, back):
        good = back and max(self.world.size - back, 0)
        self.attempt(league.key_rotate, key=who and self.world.key(who), compromised_after=good)

    def teardown(self):
        """The verifier scores with what it remembers from earlier boards, and the writer scored afresh."""
        if hasattr(self, "world"):
            self.attempt(league.publish)
            assert self.world.verify().failure is None
            shutil.rmtree(self.root)


TestHistories = Histories.TestCase
TestHistories.settings = settings(
    max_examples=15, stateful_step_count=40, suppress_health_check=list(HealthCheck)
)
