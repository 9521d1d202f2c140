"""The TypeScript verifier's comparison of a log with what was kept, against Python's."""

import os
import shutil
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

import league
from league.store.access import read_league
from ledger.checkpoint import parse_checkpoint, sign_checkpoint
from ledger.keys import Signer
from ledger.note import to_base64
from ledger.receipt import make_receipt, parse_receipt
from tests.app.nodes import own_files
from tests.league.verifier.test_history import grow, save
from tests.outside import ROOT
from tests.world import World

GOLDEN = ROOT / "fixtures/golden/1"
VERDICTS = ("carries on", "been forked", "rolled back", "knows no key", "retired:", "reported stolen")


@pytest.fixture
def both(second, tmp_path):
    """Gives the verdict and the index that the two verifiers agree on."""

    def words(says):
        return " ".join(each for each in VERDICTS if each in says)

    def ask(place, *paths):
        files = [
            each | {"modified": Path(path).stat().st_mtime}
            for each, path in zip(own_files(*paths), paths, strict=True)
        ]
        answer = second(place, files=files)
        try:
            report = league.verify(place, since=paths, proof=tmp_path / "proof.json")
        except (league.BadInput, league.Unavailable) as error:
            report = "BadInput" if isinstance(error, league.BadInput) else "Unavailable"
        if isinstance(report, str):
            assert answer.get("error") == report, answer
            return report, None
        verdict = words(report.says["history"]), report.failure and report.failure.index
        assert answer["checks"]["history"] == report.checks["history"]
        assert (words(answer["says"]["history"]), answer["failure"] and answer["failure"]["index"]) == verdict
        return verdict

    return ask


@pytest.fixture
def twin(world):
    world.enter("ada", "bob")
    return shutil.copytree(world.folder, world.root / "twin")


def receipt_of(world, index):
    checkpoint = parse_checkpoint((world.public / "checkpoint").read_bytes())
    with read_league(world.folder) as log:
        receipt = make_receipt(log.hashes, index, log.record(index).raw, checkpoint)
    (path := world.root / f"{index}.tlog-proof").write_bytes(receipt.encode())
    return path


def test_the_golden_league_holds_all_that_was_kept_however_it_is_pasted(both, second):
    folder, kept = GOLDEN / "league/public", [GOLDEN / "early.checkpoint", *GOLDEN.glob("receipts/*")]
    assert both(folder, *kept) == ("carries on", None)
    pasted = [
        each | {"text": "\ufeff\n " + each["text"].replace("\n", "\r\n").rstrip()}
        for each in own_files(*kept)
    ]
    assert second(folder, files=pasted)["checks"]["history"] == "pass"


def test_every_receipt_gets_the_same_verdict_from_shorter_and_longer_forks(world, twin, both):
    shared = world.size
    world.commit("ada", 1)
    grow(world, world.folder, 4)
    kept, verdicts = [save(world), *(receipt_of(world, index) for index in range(world.size))], set()
    for step in range(7):
        if step in (0, 1, 4, 6):
            verdicts |= {both(twin / "public", path) for path in kept}
        league.commit_decision(twin, {"CCC": step / 10}, key=world.key("bob"), round=1)
    assert {("rolled back", shared), ("been forked", shared), ("been forked", None)} <= verdicts


@pytest.mark.parametrize(("stolen", "fate"), [(True, "reported stolen"), (False, "retired:")])
def test_a_fork_is_laid_at_an_old_key_even_if_the_log_hides_the_new_one(world, twin, both, stolen, fate):
    rotation = world.size
    league.key_rotate(world.folder, compromised_after=rotation - 1 if stolen else None)
    grow(world, twin, 2)
    grow(world, world.folder, 1)
    theirs = shutil.copy(twin / "public/checkpoint", world.root / "theirs")
    assert both(world.public, theirs) == (f"been forked {fate}", None)
    assert both(twin / "public", receipt_of(world, rotation)) == (f"been forked {fate}", rotation)
    # After a planned rotation, the old key goes on signing for a while.
    assert both(twin / "public", save(world)) == ("knows no key" if stolen else "been forked", None)


def test_a_useless_file_is_bad_input_and_hides_no_fork(world, twin, both):
    receipt = parse_receipt(world.commit("ada", 1).receipt.encode())
    real, path = receipt.checkpoint, world.root / "useless"
    (world.root / "other").mkdir()
    grow(world, twin, 1)
    for useless in (
        real.note.encode().replace(to_base64(real.root).encode(), to_base64(bytes(32)).encode()),
        sign_checkpoint(real.origin, real.size, real.root, [Signer(bytes(32))]).note.encode(),
        sign_checkpoint("another", real.size + 1, real.root, [Signer(bytes(32))]).note.encode(),
        receipt._replace(number=receipt.number - 1).encode(),
        receipt.encode()[:-20],
        World(world.root / "other").enter("eve").receipt.encode(),
        b"\n" * 200_000,
    ):
        path.write_bytes(useless)
        assert both(world.public, path) == ("BadInput", None)
    forked = save(world, "forked")
    grow(world, world.folder, 1)
    assert both(twin / "public", path, save(world, "longer"), forked) == ("been forked", None)


def test_a_note_is_not_taken_for_a_key_whatever_its_origin(tmp_path, both):
    league.init(tmp_path / "odd", origin="version=1", rehearsal=True)
    assert both(tmp_path / "odd/public", tmp_path / "odd/public/checkpoint") == ("carries on", None)


class _Cache(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Age", self.server.age)
        super().end_headers()

    def log_message(self, *_):
        pass


def test_a_cache_excuses_a_shorter_log_for_an_hour(world, twin, both):
    shorter = world.size
    world.commit("ada", 1)
    kept, verdicts = save(world), []
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Cache, directory=twin / "public")) as host:
        Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        for host.age, old in (("30", 0), ("30", 4_000), ("0", 0)):
            os.utime(kept, (time.time() - old,) * 2)
            verdicts.append(both(f"http://127.0.0.1:{host.server_port}", kept))
        host.shutdown()
    assert verdicts == [("Unavailable", None), ("rolled back", shorter), ("rolled back", shorter)]
