"""Kills, full disks and rival writers never lose a receipted record, fork the log or break `public/`."""

import os
import shutil
import signal
import time
from contextlib import suppress
from itertools import count

import pytest

import league
from ledger.receipt import parse_receipt
from tests import faults
from tests.world import before

pytestmark = faults.needs_fork


class Scene:
    """A league that is put back as it was before each trial."""

    def __init__(self, world):
        self.world, self.kept, self.inbox = world, world.root / "kept", world.root / "inbox"
        world.enter("ada", receipt=f"{self.kept}/")
        for name in ("bob", "cy"):
            world.key(name)
        self.inbox.mkdir()
        league.reveal_strategy(world.public, world.notes, key=world.key("ada"), out=self.inbox)
        league.commit_decision(world.public, {"AAA": 1}, key=world.key("ada"), out=self.inbox)
        (self.inbox / "junk").write_text("junk")
        shutil.copytree(world.folder, world.root / "before")

    def trials(self):
        for step in count():
            shutil.rmtree(self.world.folder)
            shutil.copytree(self.world.root / "before", self.world.folder)
            (self.kept / "bob.tlog-proof").unlink(missing_ok=True)
            shutil.copy(self.world.public / "checkpoint", self.kept / "shown")
            yield step

    def enter(self):
        return self.world.enter("bob", receipt=self.kept / "bob.tlog-proof")

    def accept(self):
        league.accept(self.world.folder, self.inbox)

    def check(self):
        """`public/` verifies, and holds all that has left and all that it showed earlier in this trial."""
        public, shown = self.world.public, self.kept / "shown"
        receipts = [*self.kept.glob("*.tlog-proof"), *public.glob("receipts/*.tlog-proof")]
        report = self.world.verify(receipt=receipts, since=shown)
        assert report.ok, report.failure
        shutil.copy(public / "checkpoint", shown)
        return report.size


@pytest.fixture
def scene(world):
    return Scene(world)


@pytest.mark.parametrize("work", ["enter", "accept"])
def test_a_writer_killed_at_any_step_finishes_when_it_is_run_again(scene, work):
    for step in scene.trials():
        if not faults.was_killed(getattr(scene, work), step):
            break
        scene.check()
        getattr(scene, work)()
        assert scene.check() == 6
        assert not list(scene.world.folder.rglob("*.part"))
    assert step > 45


def test_a_writer_killed_at_any_step_may_lose_its_store_too_and_go_another_way(scene):
    folder = scene.world.folder
    for step in scene.trials():
        if not faults.was_killed(scene.accept, step):
            break
        size = scene.check()
        for path in folder.glob("log.sqlite*"):
            path.unlink()
        league.restore(folder / "public", folder / "private", folder)
        with league.batch(folder) as writer:
            for name in ("bob", "cy"):
                league.commit_strategy(writer, scene.world.notes, key=scene.world.key(name))
        assert scene.check() == size + 4
    assert step > 75


def test_a_disk_that_fills_at_any_step_gives_a_plain_error_and_loses_nothing(scene):
    for step in scene.trials():
        with faults.disk_full_at(step) as failed, suppress(league.Unavailable):
            warnings = scene.enter().warnings
            assert not failed or "receipt is not saved" in warnings[0]
        if not failed:
            break
        scene.check()
        scene.enter()
        assert scene.check() == 6
    assert step > 25


def test_a_store_that_cannot_grow_gives_a_plain_error_and_loses_nothing(scene):
    import resource

    def cramped(limit):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        try:
            scene.accept()
        except league.Unavailable:
            return 3
        return 0

    for step in scene.trials():
        status = faults.finish(faults.start(lambda step=step: cramped(step * 8_192)))
        scene.check()
        scene.accept()
        assert scene.check() == 6
        if status != 3:
            break
    assert (status, step > 3) == (0, True)


def test_rival_writers_and_one_that_is_killed_make_one_log(world):
    names = ("ada", "bob", "cy", "di")
    world.enter(*names)

    def decide(name, times):
        for number in range(times):
            world.commit(
                name, 1 + number % 4, {"AAA": number / 999}, at=before(1), receipt=f"{world.root}/{name}/"
            )

    victim = faults.start(lambda: decide("di", 400))
    writers = [faults.start(lambda name=name: decide(name, 12)) for name in names[:3]]
    for _ in range(5):
        assert world.verify().ok
    while not list(world.root.glob("di/*.tlog-proof")):
        assert os.waitpid(victim, os.WNOHANG) == (0, 0)
        time.sleep(0.01)
    os.kill(victim, signal.SIGKILL)
    assert [faults.finish(each) for each in (victim, *writers)] == [-signal.SIGKILL, 0, 0, 0]
    receipts = list(world.root.glob("*/*.tlog-proof"))
    assert len({parse_receipt(path.read_bytes()).number for path in receipts}) == len(receipts) > 36
    assert world.verify(receipt=receipts).ok
