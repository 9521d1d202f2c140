import os
import shutil
import subprocess
from pathlib import Path

import pytest

import league
from tests.hosts import add_settings
from tests.outside import program
from tests.world import before, files_of


class FolderHost:
    def __init__(self, world):
        self.place = world.root / "host"
        self.place.mkdir()
        add_settings(world, '[publish]\nfolder = "../host"')

    def fetch(self):
        return self.place

    def add(self, name):
        (self.place / name).write_text("mine")


class GitHost:
    def __init__(self, world):
        self.place, self.clone = world.root / "host.git", world.root / "clone"
        self.git("init", "--bare", self.place)
        add_settings(world, '[publish]\ngit = "../host.git"\nbranch = "pages"')

    def git(self, *words):
        named = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        return subprocess.run([program("git"), *named, *words], check=True, capture_output=True).stdout

    def fetch(self):
        shutil.rmtree(self.clone, ignore_errors=True)
        self.git("clone", "--branch=pages", self.place, self.clone)
        return self.clone

    def add(self, name):
        (self.fetch() / name).write_text("mine")
        for words in (("add", name), ("commit", "-m", name), ("push",)):
            self.git("-C", self.clone, *words)


@pytest.fixture(params=[FolderHost, GitHost])
def host(request, world):
    return request.param(world)


def shown(folder):
    return {path: data for path, data in files_of(folder).items() if path.parts[0] not in (".git", ".lock")}


def test_the_host_gets_all_of_public_and_keeps_its_own_files(world, host):
    world.enter("ada")
    host.add("CNAME")
    receipt = world.commit("ada", 1).receipt
    assert receipt.endswith((host.fetch() / "checkpoint").read_text())
    world.commit("ada", 2)
    assert league.tick(world.folder).steps[-1].message == f"The host has all {world.size} records."
    assert shown(host.fetch()) == shown(world.public) | {Path("CNAME"): b"mine"}
    assert league.verify(host.fetch(), league_id=world.id).checks["site"] == "pass"


def test_a_host_with_other_records_is_left_alone_and_restore_mends_that(world, host):
    world.enter("ada")
    league.restore(host.fetch(), world.folder / "private", world.root / "rival")
    league.commit_strategy(world.root / "rival", world.notes, key=world.key("bob"))
    theirs = shown(host.fetch())
    for number in (1, 2, 3):  # The log is shorter than the host's, then as long, then longer.
        with pytest.raises(league.Unavailable, match="records that this league lacks"):
            world.commit("ada", number, at=before(1))
    assert shown(host.fetch()) == theirs
    league.restore(host.fetch(), world.folder / "private", world.folder)
    assert world.commit("ada", 1).receipt


def test_a_host_that_is_not_there_gives_no_receipt_until_it_is(world, host):
    world.enter("ada")
    host.place.rename(world.root / "away")
    with pytest.raises(league.Unavailable, match="get no receipt"):
        world.commit("ada", 1)
    (world.root / "away").rename(host.place)
    assert world.commit("ada", 1).receipt
    assert league.verify(host.fetch()).size == world.size


def test_a_folder_verifies_after_each_file_that_a_push_writes(world, monkeypatch):
    host, replace, sizes = FolderHost(world), os.replace, []
    world.enter("ada")
    league.publish(world.folder)

    def watched(old, new):
        replace(old, new)
        if host.place in Path(new).resolve().parents:
            report = league.verify(host.place)
            assert (report.ok, report.checks["site"]) == (True, "pass")
            sizes.append(report.size)

    monkeypatch.setattr(os, "replace", watched)
    world.commit("ada", 1)
    world.release(1)
    league.publish(world.folder)
    assert (sizes == sorted(sizes), sizes[-1], len(sizes) > 15) == (True, world.size, True)


def test_a_tick_mends_the_folder_too(world):
    host = FolderHost(world)
    league.publish(world.folder)
    next(host.place.glob("blobs/*/*")).write_bytes(b"spoilt")
    (host.place / "index.html").unlink()
    league.tick(world.folder)
    assert (league.verify(host.place).ok, (host.place / "index.html").exists()) == (True, True)


def test_another_site_is_never_overwritten(world):
    FolderHost(world).add("index.html")
    with pytest.raises(league.Unavailable, match="another site"):
        league.publish(world.folder)


def test_a_refusal_leaves_the_host_once_its_parcel_is_accepted(world):
    host, parcel = FolderHost(world), world.root / "parcel"
    league.commit_strategy(world.public, world.notes, key=world.key("ada"), out=parcel)
    league.accept(world.folder, parcel)
    (receipt,) = host.place.glob("receipts/*")
    receipt.with_suffix(".refused.txt").write_text("Refused.")
    league.publish(world.folder)
    assert list(host.place.glob("receipts/*")) == [receipt]


def test_a_folder_that_overlaps_the_leagues_own_is_refused(world):
    add_settings(world, '[publish]\nfolder = "."')
    with pytest.raises(league.Unavailable, match="overlaps"):
        league.publish(world.folder)


def test_a_git_that_was_killed_does_not_block_the_next_push(world):
    host = GitHost(world)
    world.enter("ada")
    (world.folder / "cache/git/.git/league-finished").rename(world.folder / "cache/git/.git/index.lock")
    world.commit("ada", 1)
    assert league.verify(host.fetch()).size == world.size
    assert host.git("-C", host.place, "rev-list", "--count", "pages").strip() == b"3"
