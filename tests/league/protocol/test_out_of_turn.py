"""Statements that no honest command makes: repeats, wrong shapes, and quotas overrun. All are refused."""

import pytest

import league
from league.config.keys import read_keys
from league.config.season import read_season
from league.errors import Corrupt
from league.protocol import events
from league.protocol.bundle import Bundle
from league.protocol.commitments import commit, data_context, strategy_context
from league.protocol.decisions import RunDecisions, pack
from league.protocol.prices import Prices
from league.protocol.season import Rules
from league.protocol.state import State
from ledger.hashing import blob_digest
from ledger.keys import Signer, key_digest
from tests.forger import (
    NONCE,
    SALT,
    caught,
    committed,
    entry,
    force,
    opening,
    release,
    ruling,
    signed,
    submit,
)
from tests.world import World, after, before, deadline, season_file

CODE = Bundle(files={"strategy.py": b"pass"}).encode()


def enter_code(world, name="ada"):
    """Gives the reveal of the entry that it makes."""
    world.enter("bo")
    context = strategy_context(bytes.fromhex(world.id), "spring", name, NONCE)
    submit(world, entry(name, decides="code", commitment=commit(context, SALT, blob_digest(CODE))), "bo")
    return {
        "event": events.StrategyRevealed(season="spring", entry=name, salt=SALT, bundle=blob_digest(CODE)),
        "blobs": [CODE],
    }


def run(*weights, seed=0, fault=None):
    blob = RunDecisions(weights=tuple(pack([int(each * 10**12), 0, 0]) for each in weights)).encode()
    decisions = blob_digest(blob) if weights else None
    event = events.RunRecorded(
        season="spring", entry="ada", seed=seed, decisions=decisions, trace=None, fault=fault, reason=""
    )
    return {"event": event, "blobs": [blob]}


class TestRuns:
    @pytest.fixture
    def due(self, world):
        submit(world, **enter_code(world))
        world.release(2)
        return world

    def test_a_second_run_of_the_same_rounds(self, due):
        submit(due, **run(1, 1))
        caught(due, "only one run counts", **run(fault="entrant"))

    def test_a_run_after_the_entrants_fault(self, due):
        submit(due, **run(fault="entrant"))
        caught(due, "only one run counts", **run(1, 1))

    def test_retries_without_end(self, due):
        for _ in range(3):
            submit(due, **run(fault="host"))
        caught(due, "only one run counts", **run(1, 1))

    def test_a_run_of_rounds_without_prices(self, due):
        caught(due, "must decide released rounds", **run(1, 1, 1))

    def test_a_seed_that_the_season_lacks(self, due):
        caught(due, "with seed 1", **run(1, seed=1))

    def test_a_run_with_decisions_and_a_fault(self, due):
        caught(due, "and not both", **run(1, fault="host"))

    def test_a_run_of_code_that_nobody_has_seen(self, world):
        enter_code(world)
        world.release(2)
        caught(world, "has not been revealed", **run(1))

    def test_a_sealed_decision_by_code(self, world):
        enter_code(world)
        caught(world, "commits no decisions", committed(world, "ada", 1), "bo")

    def test_a_season_waits_for_a_run_that_is_due_and_judges_its_weights(self, due):
        due.release(4)
        assert (due.board().final, due.board().row("ada").provenance) == (False, "executed")
        submit(due, **run(1, 1, 2, 1))
        assert (due.board().final, due.board().row("ada").verdict) == (True, "disqualified")


class TestRepeats:
    def test_a_strategy_revealed_again(self, world):
        reveal = enter_code(world)
        submit(world, **reveal)
        caught(world, "already", reveal["event"].model_copy(update={"salt": bytes(32)}))

    def test_a_withdrawal_moved_later(self, world):
        world.enter("ada")
        league.withdraw(world.folder, key=world.key("ada"))
        league.key_rotate(world.folder, key=world.key("ada"))
        caught(
            world,
            "withdrew ada already",
            events.EntryWithdrawn(season="spring", entry="ada", round=3),
            "ada",
            at=before(3),
        )

    @pytest.mark.parametrize(
        "act", [{"act": "disqualify", "entry": "ada"}, {"act": "retire-asset", "asset": "AAA"}]
    )
    def test_a_ruling_made_again(self, world, act):
        world.enter("ada")
        submit(world, ruling(**act))
        caught(world, "already", ruling(**act))


class TestAfterCancelling:
    @pytest.fixture
    def cancelled(self, world):
        world.enter("ada")
        league.rule(world.folder, cancel=True, reason="x")
        return world

    def test_an_entry(self, cancelled):
        caught(cancelled, "was cancelled", entry("more"), "ada")

    def test_a_decision(self, cancelled):
        caught(cancelled, "was cancelled", committed(cancelled, "ada", 1), "ada")

    def test_a_release(self, cancelled):
        caught(cancelled, "was cancelled", at=after(1), **release(0, 7))


def held_out(tmp_path, **changes):
    season = season_file(kind="held-out", entries={"close": deadline(1)}) | changes
    return World(tmp_path, season={key: value for key, value in season.items() if value is not None})


class TestHeldOut:
    def committed_to(self, world, shown):
        context = data_context(bytes.fromhex(world.id), "spring", NONCE)
        digest = commit(context, SALT, shown["event"].prices)
        submit(world, events.DataCommitted(season="spring", commitment=digest, nonce=NONCE))
        return shown

    def test_data_that_was_never_committed(self, tmp_path):
        caught(held_out(tmp_path), "has no commitment", at=after(4), **release(0, 28, last=4, salt=SALT))

    def test_only_the_rounds_that_went_well(self, tmp_path):
        world = held_out(tmp_path)
        caught(
            world,
            "revealed whole",
            at=after(4),
            **self.committed_to(world, release(0, 28, last=2, salt=SALT)),
        )

    def test_data_too_short_for_a_round(self, tmp_path):
        world = held_out(tmp_path, schedule=None)
        caught(world, "give 0 rounds", at=after(4), **self.committed_to(world, release(0, 1, salt=SALT)))

    def test_a_sealed_entry_without_rounds(self, tmp_path):
        world = held_out(tmp_path, schedule=None)
        league.commit_data(world.folder, world.prices)
        world.enter("ada")
        caught(world, "takes only code", entry("more"), "ada")

    def test_a_ruling_on_assets(self, tmp_path):
        caught(held_out(tmp_path), "fixed with its data", ruling(act="retire-asset", asset="AAA"))


class TestKeys:
    def rotate(self, world, cause, name, **changes):
        file = (
            world.key(name).with_suffix(".next.key") if name else world.folder / "private/operator.next.key"
        )
        signer = Signer(read_keys(file).next_seed)
        fields = {"entrant": name, "next_key": SALT, "seal_key": None, "compromised_after": None}
        changes = {
            key: key_digest(signer.public) if value == "itself" else value for key, value in changes.items()
        }
        caught(world, cause, events.KeyRotated(**fields | changes), signer)

    def test_an_operator_without_a_seal_key(self, world):
        self.rotate(world, "needs a new seal key", None)

    @pytest.mark.parametrize(
        ("changes", "cause"),
        [
            ({"seal_key": SALT}, "only an operator"),
            ({"next_key": "itself"}, "must differ"),
            ({"compromised_after": 0}, "last good index"),
            ({"entrant": "ADA"}, 'no entrant "ADA"'),
        ],
    )
    def test_an_entrants_rotation(self, world, changes, cause):
        world.enter("ada")
        self.rotate(world, cause, "ada", **changes)

    def test_too_many_rotations(self, world, lower_limit):
        lower_limit("league.protocol.rules.keys.ENTRANT_ROTATIONS", 0)
        world.enter("ada")
        self.rotate(world, "at most 0 times", "ada")


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("ENTRANT_SEARCHES", "at most 0 times"),
        ("MAX_BUNDLE_BYTES", "at most 0 bytes"),
        ("ENTRANT_BLOB_BYTES", "quota"),
    ],
)
def test_an_entrant_past_a_quota(world, lower_limit, limit, cause):
    world.enter("ada")
    lower_limit(f"league.protocol.rules.entries.{limit}", 0)
    caught(
        world,
        cause,
        events.TrialsRecorded(number=0, trials=1, lineage=blob_digest(b"x")),
        "ada",
        blobs=[b"x"],
    )


def test_rules_under_another_name(tmp_path):
    caught(
        World(tmp_path, season=False),
        "are for season other",
        **opening(read_season(season_file(name="other"))),
    )


def test_a_ruling_on_no_asset(world):
    caught(world, 'no asset "ZZZ"', ruling(act="rename-asset", asset="ZZZ", to="YYY"))


def test_prices_without_the_opens_that_a_season_trades_at(tmp_path):
    caught(World(tmp_path, season=season_file(fill="open")), "no opens", at=after(1), **release(0, 7))


def test_a_reason_with_a_control_character(world):
    with pytest.raises(league.BadInput, match="`reason`"):
        league.rule(world.folder, cancel=True, reason="\x1b[2J")


def test_what_the_state_lacks_is_a_refusal():
    with pytest.raises(league.Refused, match="has no league"):
        _ = State({}.get).league


ROUND = {"deadline": 10, "start": 20, "end": 30}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"aliases": {"AAA": "BBB"}}, "stands twice"),
        ({"benchmark": ["1"] * 4}, "more weights"),
        ({"kind": "held-out"}, "needs entries.close"),
        ({"rounds": []}, "at least one round"),
        ({"rounds": [ROUND, {"deadline": 10, "start": 30, "end": 40}]}, "a later deadline"),
        ({"reveal": {"after": 0, "grace": 1, "seal": "drand", "chain": None}}, "has a chain"),
        ({"rank": "whim"}, "whim"),
        ({"cash_rate": "0.10"}, "cash_rate"),
    ],
)
def test_rules_that_do_not_fit_together(changes, cause):
    with pytest.raises(Corrupt, match=cause):
        Rules.parse(read_season(season_file()).to_map() | changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"times": [2, 2]}, "must rise"),
        ({"close": [["1"]]}, "a row for each time"),
        ({"before": []}, "before needs"),
        ({"close": [["1"], [None]]}, "at least one asset"),
        ({"columns": {"spread": [["1"], ["-1"]]}}, "too low"),
        *(({"close": [["1"], [cell]]}, "close.1.0") for cell in ("0", "-1", "1e3", "nan", "1.0", "1\n")),
    ],
)
def test_prices_that_are_no_table_of_prices(changes, cause):
    table = {"assets": ["AAA"], "times": [1, 2], "close": [["1"], ["2"]], "before": [None], "columns": {}}
    assert Prices.parse(table)
    with pytest.raises(Corrupt, match=cause):
        Prices.parse(table | changes)


def test_a_blob_that_no_verifier_would_read(world, monkeypatch):
    monkeypatch.setattr("league.protocol.step.MAX_BLOB_BYTES", 10)
    with pytest.raises(league.Refused, match="a blob holds at most"):
        world.release(1)


def test_a_salt_on_prices_that_were_never_committed(world):
    caught(world, "only held-out data has a salt", at=after(1), **release(0, 7, salt=SALT))


def test_a_body_that_does_not_fit_its_kind(world):
    anchor = events.AnchorRecorded(size=1, method="timestamp", evidence=b"")
    caught(world, "malformed anchor-recorded", anchor.model_copy(update={"method": "hearsay"}), check="log")


def test_nothing_is_judged_once_a_record_has_broken_a_rule(world):
    world.play("ada", rounds=1)
    stray = ruling(act="add-asset", asset="DDD").model_copy(update={"season": "nowhere"})
    index = force(world, signed(world, stray))
    report = world.verify(prices=world.prices)
    assert (report.failure.index, report.checks["prices"], report.comparisons) == (index, "unchecked", [])
