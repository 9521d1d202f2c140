import json
import shutil

import pytest

import league
from league.store.access import read_league
from league.verifier import forks
from ledger import merkle
from ledger.checkpoint import parse_checkpoint, sign_checkpoint
from ledger.keys import Signer
from ledger.note import to_base64
from ledger.receipt import make_receipt, parse_receipt
from tests.world import World, before


@pytest.fixture
def twin(world):
    """A second copy of the operator's folder, from before any decision."""
    world.enter("ada", "bob")
    return shutil.copytree(world.folder, world.root / "twin")


def save(world, name="saved"):
    return shutil.copy(world.public / "checkpoint", world.root / name)


def grow(world, folder, count):
    for step in range(count):
        league.commit_decision(folder, {"BBB": step / 100}, key=world.key("bob"), round=1, at=before(1))


def test_a_log_that_only_grew_passes(world, twin):
    old, receipt = save(world), world.commit("ada", 1, receipt=f"{world.root}/receipts/").receipt_file
    grow(world, world.folder, 2)
    for kept in (
        {"since": old},
        {"since": [old, twin]},
        {"receipt": receipt},
        {"receipt": world.root / "receipts"},
    ):
        assert world.verify(**kept).checks["history"] == "pass"


@pytest.mark.parametrize("others", [1, 2, 5])
def test_a_dropped_record_is_proved_by_its_receipt(world, twin, others, cli):
    sent = world.commit("ada", 1, receipt=world.root / "ada.tlog-proof")
    grow(world, twin, others)
    ran = cli("verify", twin / "public", "--receipt", sent.receipt_file, "--json")
    assert (ran.status, ran.json["checks"]["history"], ran.json["failure"]["index"]) == (
        1,
        "fail",
        sent.index,
    )
    assert ran.json["proof"] in ran.json["failure"]["reason"]
    shutil.rmtree(twin)
    checked = cli("check-fork", ran.json["proof"], "--id", world.id, "--json")
    assert (checked.status, checked.json["within"]) == (0, sent.index + 1)


def test_a_rollback_fails_and_claims_no_proof(world, twin):
    sent = world.commit("ada", 1, receipt=world.root / "ada.tlog-proof")
    for kept in ({"since": save(world)}, {"receipt": sent.receipt_file}, {"since": world.folder}):
        report = league.verify(twin, **kept)
        assert (report.ok, report.failure.index, report.details["proof"]) == (False, sent.index, None)
        assert "rolled back" in report.failure.reason


def test_a_shorter_fork_is_proved_by_a_copy_or_by_a_receipts_path(world, twin):
    grow(world, twin, 2)
    world.commit("ada", 1)
    grow(world, world.folder, 1)
    receipt = world.commit("ada", 2, receipt=world.root / "ada.tlog-proof").receipt_file
    assert league.verify(twin, since=save(world)).details["proof"] is None
    for kept in ({"since": world.public}, {"receipt": receipt}):
        proof = league.verify(twin, proof=world.root / "proof.json", **kept).details["proof"]
        assert league.check_fork(proof).league_id == world.id


def test_a_fork_by_a_retired_key_is_proved_and_laid_at_that_key(world, twin):
    league.key_rotate(world.folder, compromised_after=world.size - 1)
    grow(world, twin, 3)
    theirs = world.root / "theirs"
    grow(world, world.folder, 2)
    shutil.copy(twin / "public/checkpoint", theirs)
    for report in (world.verify(since=theirs), league.verify(twin, since=world.public)):
        assert "reported stolen" in league.check_fork(report.details["proof"]).message
    # The thief's log hides the new key, so a checkpoint alone cannot be tied to the league.
    hidden = league.verify(twin, since=save(world))
    assert (hidden.checks["history"], hidden.details["proof"]) == ("fail", None)
    assert "retired key" in hidden.failure.reason


def test_another_leagues_receipt_is_bad_input_unless_it_shares_a_folder_with_ours(world, twin, cli):
    (world.root / "other").mkdir()
    folder = f"{world.root}/receipts/"
    foreign = World(world.root / "other").enter("eve", receipt=folder).receipt_file
    for given in (foreign, folder):
        ran = cli("verify", world.public, "--receipt", given)
        assert (ran.status, "no evidence" in ran.err) == (2, True)
    world.commit("ada", 1, receipt=folder)
    assert "passed over 1 receipt" in world.verify(receipt=folder).says["history"]


def test_a_forged_signature_is_bad_input_and_not_fraud(world, twin):
    receipt = parse_receipt(world.commit("ada", 1).receipt.encode())
    real, path = receipt.checkpoint, world.root / "forged"
    theirs = sign_checkpoint(real.origin, real.size, real.root, [Signer(bytes(32))])
    moved = real.note.encode().replace(to_base64(real.root).encode(), to_base64(bytes(32)).encode())
    for forged in (moved, receipt._replace(checkpoint=theirs).encode(), b"hello"):
        path.write_bytes(forged)
        with pytest.raises(league.BadInput, match="no evidence"):
            world.verify(receipt=path)


def test_a_useless_file_does_not_hide_a_fork(world, twin):
    world.commit("ada", 1)
    grow(world, twin, 1)
    assert league.verify(twin, since=[world.notes, save(world)]).details["proof"]


def test_a_conflict_that_proves_nothing_does_not_hide_one_that_does(world, twin):
    world.commit("ada", 1)
    forked = save(world, "forked")
    grow(world, world.folder, 2)
    grow(world, twin, 1)
    report = league.verify(twin, since=[save(world, "longer"), forked])
    assert "has been forked" in report.failure.reason
    assert league.check_fork(report.details["proof"]).league_id == world.id


def test_no_proof_can_be_made_against_an_honest_operator(world, twin):
    old = (world.public / "checkpoint").read_text("utf-8")
    honest = world.commit("ada", 1).receipt
    grow(world, twin, 1)
    path = world.root / "proof.json"
    league.verify(twin, since=save(world), proof=path)
    proof, real = json.loads(path.read_text("utf-8")), parse_checkpoint(old.encode())
    unsigned = sign_checkpoint(real.origin, real.size, bytes(32), [Signer(bytes(32))]).note.encode().decode()
    for change, reason in [
        ({"claims": [old, honest]}, "one history"),
        ({"claims": [old, unsigned]}, "not signed"),
        ({"keys": []}, "lacks record 0"),
    ]:
        path.write_text(json.dumps(proof | change))
        with pytest.raises(league.Refused, match=reason):
            league.check_fork(path)
    path.write_text(json.dumps(proof))
    with pytest.raises(league.Refused, match="not the one"):
        league.check_fork(path, league_id="0" * 64)
    with pytest.raises(league.BadInput, match="not a fork proof"):
        league.check_fork(world.notes)


def test_only_a_promised_key_joins_the_lineage(world, twin):
    league.key_rotate(world.folder)
    league.key_rotate(world.folder)
    with read_league(world.folder) as log:
        first, second, third = forks.key_records(log)
    assert len(forks.trace_keys(first, [second, third]).records) == 3
    assert len(forks.trace_keys(first, [third]).records) == 1
    with pytest.raises(league.Refused, match="does not create a league"):
        forks.trace_keys(second, [third])


def test_a_receipt_fixes_the_true_roots_at_every_index_and_size():
    tree = merkle.Tree()
    for size in range(1, 35):
        tree.add(merkle.leaf_hash(b"%d" % (size - 1)))
        checkpoint = sign_checkpoint("a", size, merkle.root(tree.hashes, size), [])
        for index in range(size):
            roots = forks.fixed_roots(make_receipt(tree.hashes, index, b"%d" % index, checkpoint))
            assert roots == {each: merkle.root(tree.hashes, each) for each in roots}
            assert {size, index + 1, index} - {0} <= roots.keys()


def test_a_folder_with_no_receipts_is_no_evidence(world):
    (folder := world.root / "receipts").mkdir()
    with pytest.raises(league.BadInput, match="holds no receipts"):
        world.verify(since=save(world), receipt=folder)


def test_a_damaged_copy_is_bad_input_and_not_fraud(world):
    copy = shutil.copytree(world.public, world.root / "copy")
    shutil.rmtree(copy / "blobs")
    with pytest.raises(league.BadInput, match="does not verify, so it is no evidence"):
        world.verify(since=copy)
