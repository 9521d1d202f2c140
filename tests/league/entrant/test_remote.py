import random
import subprocess
import sys
import time

import pytest

import league
from league.entrant.decisions import as_decision
from league.entrant.remote import calls, wire
from league.entrant.sealing import escrow_key
from league.protocol.sealed import escrowed_secrets
from league.protocol.state import Entrant, Entry, League, Season, Slot
from league.store.access import open_writer
from league.store.state_codec import format_changes, format_key, parse_value
from league.tables.weights import read_weights
from ledger import codec, merkle
from ledger.checkpoint import parse_checkpoint, sign_checkpoint
from ledger.keys import Signer
from ledger.receipt import parse_receipt
from ledger.records import check_record
from tests.services.server import HOUR, configure, hosting, live_league, relay, size_of
from tests.world import World, after, before, deadline, season_file

WEIGHTS = {"AAA": 0.5, "BBB": -0.25}


@pytest.fixture
def server(world):
    world.enter("ada")
    with league.serve(world.folder) as running:
        yield running


@pytest.fixture
def pauses(monkeypatch):
    """The client's waits, which take no time."""
    slept = []
    clock = type("Clock", (), {"sleep": slept.append, "monotonic": lambda: sum(slept)})
    monkeypatch.setattr(calls, "time", clock)
    return slept


def commit(link, world, weights=WEIGHTS, **options):
    return league.commit_decision(link, weights, key=world.key("ada"), **{"at": before(1)} | options)


def editing(change, only=wire.STATE):
    """A trick that changes the fields of answers."""

    def trick(route, body, forward):
        answer = wire.Answer.decode(forward(body))
        return answer.model_copy(update=change(answer) if route == only else {}).encode()

    return trick


def lying(key, change):
    def values(answer):
        def told(each):
            if each.key != format_key(key):
                return each
            return wire.Value(
                key=each.key, value=format_changes({key: change(parse_value(key, each.value))})[each.key]
            )

        return {"values": tuple(map(told, answer.values))}

    return editing(values)


def test_a_season_is_played_and_verified_through_the_url(world, server):
    link, key = server.link, world.key("bo")
    outcomes = [league.commit_strategy(link, world.notes, key=key)]
    outcomes.append(league.commit_decision(link, WEIGHTS, key=key, at=before(1)))
    outcomes.append(league.key_rotate(link, key=key))
    outcomes.append(league.commit_decision(link, WEIGHTS, key=key, at=before(2)))
    outcomes.append(league.withdraw(link, key=key, at=before(3)))
    world.release(4)
    outcomes.append(league.reveal_decision(link, key=key))
    outcomes.append(league.reveal_strategy(link, world.notes, key=key))
    league.publish(world.folder)

    kinds = [check_record(parse_receipt(each.receipt.encode()).record).statement.kind for each in outcomes]
    assert kinds == [
        *("strategy-committed", "decision-committed", "key-rotated", "decision-committed"),
        *("entry-withdrawn", "decision-revealed", "strategy-revealed"),
    ]
    assert outcomes[5].rounds == (1, 2)
    assert league.verify(link).to_json() == world.verify().to_json()
    assert league.verify(link).ok
    assert league.board(link).to_json() == league.board(world.public).to_json()


def test_a_commit_takes_three_round_trips_and_a_repeat_gets_its_receipt(world, server):
    with relay(server) as (link, seen):
        first = commit(link, world)
        assert [route for route, _ in seen] == [wire.STATE, wire.STATE, wire.STATEMENTS]
        again = commit(link, world)
    assert (again.changed, again.index, again.receipt) == (False, first.index, first.receipt)
    assert not league.commit_strategy(server.link, world.notes, key=world.key("ada")).changed


def test_rules_follow_rulings_and_keys_follow_rotations(world, server):
    league.key_rotate(world.folder)
    league.rule(world.folder, add_asset="DDD", reason="Listed.")
    league.key_rotate(world.folder, compromised_after=world.size - 1)
    league.rule(world.folder, rename_asset=("AAA", "ZZZ"), reason="Renamed.")
    made = commit(server.link, world, {"ZZZ": 0.5, "DDD": 0.25})
    assert commit(world.folder, world, {"ZZZ": 0.5, "DDD": 0.25}).index == made.index


def test_a_backlog_of_reveals_goes_in_several_parcels(tmp_path, monkeypatch):
    world = World(tmp_path, season=season_file(5))
    world.enter("ada")
    for number in range(1, 6):
        world.commit("ada", number)
    monkeypatch.setattr(wire, "MAX_STATEMENTS", 2)
    with league.serve(world.folder) as server, relay(server) as (link, seen):
        assert league.reveal_decision(link, key=world.key("ada"), at=after(5)).rounds == (1, 2, 3, 4, 5)
    assert [route for route, _ in seen] == [wire.STATE] * 3 + [wire.STATEMENTS] * 3


def test_a_refusal_keeps_its_line_and_exit_status(world, server, cli):
    words = (world.notes, "--key", world.key("bo"), "--at", deadline(1))
    local, remote = (cli("commit", "strategy", place, *words) for place in (world.folder, server.link))
    assert (remote.status, remote.err) == (1, local.err)
    assert "closed at" in remote.err


def test_a_parcel_that_is_too_large_is_refused_at_once(world, pauses):
    world.notes.write_bytes(random.Random(1).randbytes(8 * 2**20))
    world.enter("ada")
    configure(world.folder, "[serve]\nparcel_bytes = 100000")
    with league.serve(world.folder) as server, pytest.raises(league.Refused, match="at most 100,000 bytes"):
        league.reveal_strategy(server.link, world.notes, key=world.key("ada"))
    assert pauses == []


def test_a_misspelt_entry_gets_its_hint_in_few_round_trips(world, server):
    world.enter("bo", "cy", "di")
    with relay(server) as (link, seen), pytest.raises(league.Refused, match='Did you mean "ada"'):
        commit(link, world, entry="adda")
    assert len(seen) == 4


def test_a_lost_reply_is_retried_with_the_same_bytes(world, server, pauses):
    faults = iter([None, (503, {}), (429, {"Retry-After": "7"})])

    def trick(route, body, forward):
        reply = forward(body)
        return next(faults, reply) if route == wire.STATEMENTS else reply

    size = world.size
    with relay(server, trick) as (link, seen):
        assert commit(link, world).index == size
    sent = [body for route, body in seen if route == wire.STATEMENTS]
    assert (len(sent), len(set(sent)), world.size) == (4, 1, size + 1)
    assert pauses[0] < 1 < 7 <= pauses[2]


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "50"}, {"Retry-After": "9" * 5_000}])
def test_retrying_ends(world, server, pauses, headers):
    def trick(route, body, forward):
        return (503, headers) if route == wire.STATEMENTS else forward(body)

    with relay(server, trick) as (link, _), pytest.raises(league.Unavailable, match="repeat the command"):
        commit(link, world)
    assert sum(pauses) < calls.GIVE_UP_SECONDS


@pytest.mark.parametrize("status", [200, 403, 404, 405, 501])
def test_a_static_host_is_answered_with_out(world, status):
    def handle(request):
        request.rfile.read(int(request.headers["Content-Length"]))
        request.reply(status, b"<html>")

    with hosting(handle) as url, pytest.raises(league.Refused, match=r"static host.*`out=FILE`"):
        commit(url, world)


def test_another_league_is_refused(world, server):
    with pytest.raises(league.Refused, match="not the one that was asked for"):
        commit(f"{server.url}#id={'0' * 64}", world)


def resigned(answer):
    old = parse_checkpoint(answer.checkpoint)
    return {"checkpoint": sign_checkpoint(old.origin, old.size, old.root, [Signer(bytes(32))]).note.encode()}


def reordered(answer):
    rules = [codec.decode(blob) for blob in answer.blobs]
    return {"blobs": tuple(codec.encode(each | {"assets": each["assets"][::-1]}) for each in rules)}


def unproved(answer):
    return {"records": tuple(each.model_copy(update={"proof": each.proof[1:]}) for each in answer.records)}


def without(index):
    return lambda answer: {
        "records": tuple(r for r in answer.records if check_record(r.record).number != index)
    }


@pytest.mark.parametrize(
    ("trick", "reason"),
    [
        (editing(resigned), "not signed by the operator's key"),
        (editing(reordered), "rules that it names did not come"),
        (editing(unproved), "proof does not lead"),
        (editing(without(0)), "does not show record 0"),
        (editing(without(1)), "record that opened season spring"),
        (editing(lambda _: {"values": ()}), "does not answer"),
        (editing(lambda _: {"state_version": 99}), "Upgrade the older"),
        (lying((Entrant, "ada"), lambda ada: ada._replace(next_key=bytes(32))), "gave ada this key"),
        (lying((Entry, "spring", "ada"), lambda entry: entry._replace(season="autumn")), "in the place of"),
        (lambda *_: b"\xff", "not valid CBOR"),
    ],
)
def test_nothing_is_sent_to_a_server_that_lies(world, server, trick, reason):
    with relay(server, trick) as (link, seen), pytest.raises(league.Refused, match=reason):
        commit(link, world)
    assert {route for route, _ in seen} == {wire.STATE}


def test_a_decision_is_sealed_to_the_logged_key_whatever_the_server_says(tmp_path):
    world = World(tmp_path, season=season_file(reveal={"seal": "operator"}))
    world.enter("ada")
    trick = lying((League,), lambda told: told._replace(seal_key=b"\x09" + bytes(31)))
    with league.serve(world.folder) as server, relay(server, trick) as (link, _):
        index = commit(link, world).index
    with open_writer(world.folder) as writer:
        (raw,) = writer.log.records(index, index + 1)
        assert list(
            escrowed_secrets(map(escrow_key, writer.keys.seals), check_record(raw).statement.body["escrow"])
        )


@pytest.mark.parametrize(
    ("change", "reason"),
    [(resigned, "not signed by"), (unproved, "proof does not lead"), (without(4), "not for the statement")],
)
def test_a_bad_receipt_is_not_kept(world, server, change, reason):
    with (
        relay(server, editing(change, wire.STATEMENTS)) as (link, _),
        pytest.raises(league.Refused, match=reason),
    ):
        commit(link, world, receipt=world.root / "kept")
    assert not (world.root / "kept").exists()


def test_a_receipt_from_a_fork_is_refused(world, server):
    """The operator's key signs a tree that holds our record and nothing of what we were shown."""

    def fork(answer):
        tree, (ours,) = merkle.Tree(), answer.records
        for raw in (b"a", b"b", b"c", b"d", ours.record):
            tree.add(merkle.leaf_hash(raw))
        with open_writer(world.folder) as writer:
            signed = sign_checkpoint(
                writer.state.league.origin, 5, merkle.root(tree.hashes, 5), writer.signers()
            )
        proved = wire.Proved(record=ours.record, proof=tuple(merkle.prove_inclusion(tree.hashes, 4, 5)))
        return {"checkpoint": signed.note.encode(), "records": (proved,)}

    with (
        relay(server, editing(fork, wire.STATEMENTS)) as (link, _),
        pytest.raises(league.Refused, match="extend"),
    ):
        commit(link, world)


def test_done_already_is_believed_only_with_the_record(world, server):
    trick = lying(
        (Entry, "spring", "ada"), lambda entry: entry._replace(withdrawn=(1, entry.strategy.record))
    )
    with relay(server, trick) as (link, _), pytest.raises(league.Refused, match="not the entry-withdrawn"):
        league.withdraw(link, key=world.key("ada"))


def test_done_already_is_not_believed_if_the_record_is_withheld(world, server):
    first = commit(server.link, world)
    with (
        relay(server, editing(without(first.index))) as (link, _),
        pytest.raises(league.Refused, match=f"does not show record {first.index}"),
    ):
        commit(link, world)


def test_a_revision_that_was_dropped_cannot_pass_for_a_logged_one(world, server):
    first = commit(server.link, world)
    commit(server.link, world, {"CCC": 1})

    def misplace(slot):
        last = slot.sealed[-1]
        return slot._replace(sealed=(last._replace(commitment=last.commitment._replace(record=first.index)),))

    with (
        relay(server, lying((Slot, "spring", "ada", 1), misplace)) as (link, _),
        pytest.raises(league.Refused, match="not the decision-committed"),
    ):
        commit(link, world, {"CCC": 1})


def test_questions_are_bounded(world, server, monkeypatch):
    monkeypatch.setattr("league.entrant.remote.client.MAX_QUESTIONS", 1)
    with pytest.raises(league.Refused, match="has not told enough"):
        commit(server.link, world)


class TestOnTheRealClock:
    @pytest.fixture
    def live(self, tmp_path):
        live_league(tmp_path / "live")
        self.folder, self.key = tmp_path / "live", tmp_path / "ada.key"
        league.keygen(self.key, name="ada")
        (tmp_path / "notes.md").write_text("A strategy.")
        league.commit_strategy(self.folder, tmp_path / "notes.md", key=self.key)
        league.commit_decision(self.folder, WEIGHTS, key=self.key)
        with league.serve(self.folder) as server:
            yield server

    def test_no_reveal_is_sent_early_whatever_time_the_server_claims(self, live):
        trick = editing(lambda answer: {"time": answer.time + 9 * HOUR})
        with relay(live, trick) as (link, seen):
            with pytest.raises(league.Refused, match="Nothing was sent"):
                league.reveal_decision(link, key=self.key, round=1)
            outcome = league.reveal_decision(link, key=self.key)
        assert not outcome.changed
        assert "behind the server's" in outcome.warnings[0]
        assert {route for route, _ in seen} == {wire.STATE}

    def test_nor_when_our_own_clock_is_fast(self, live, monkeypatch):
        monkeypatch.setattr("league.entrant.remote.client.clock", lambda *_: int(time.time()) + 9 * HOUR)
        with pytest.raises(league.Refused, match="Nothing was sent"):
            league.reveal_decision(live.link, key=self.key)

    def test_the_server_cannot_call_it_a_rehearsal(self, live):
        with (
            relay(live, lying((League,), lambda told: told._replace(rehearsal=True))) as (link, _),
            pytest.raises(league.Refused, match="only a rehearsal league takes `at`"),
        ):
            league.reveal_decision(link, key=self.key, at=int(time.time()) + 9 * HOUR)

    def test_an_open_round_cannot_be_called_revealed(self, live):
        with open_writer(self.folder) as writer:
            guess = as_decision(read_weights({"CCC": 1}, league.Reading()), writer.state.season("live")[1])
            index = writer.state.need(Season, "live").record + 3
        with (
            relay(live, lying((Slot, "live", "ada", 1), lambda _: Slot(1, (), index, index, guess))) as (
                link,
                _,
            ),
            pytest.raises(league.Refused, match="deadline is still ahead"),
        ):
            league.commit_decision(link, {"CCC": 1}, key=self.key)

    def test_an_unpinned_url_gets_a_warning(self, live):
        assert league.commit_decision(live.link, WEIGHTS, key=self.key).warnings == ()
        (warning,) = league.commit_decision(live.url, WEIGHTS, key=self.key).warnings
        assert f"#id={live.league_id}" in warning

    def test_a_commit_imports_no_numpy_and_no_server(self, live, tmp_path):
        (tmp_path / "weights.csv").write_text("asset,weight\nAAA,0.1\n")
        script = (
            "import sys; from cli.main import main; status = main(sys.argv[1:]); "
            "sys.exit(status or sorted({'numpy', 'scipy', 'uvicorn'} & set(sys.modules)) or 0)"
        )
        words = ["commit", "decision", live.link, tmp_path / "weights.csv", "--key", self.key]
        size = size_of(self.folder)
        done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
        assert (done.returncode, done.stderr, size_of(self.folder)) == (0, "", size + 1)
