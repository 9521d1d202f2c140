"""Each reader of a URL, against the habits of real static hosts."""

import os
import re
import shutil
import time

import pytest

import league
from league.protocol.events import TrialsRecorded
from ledger import sources
from ledger.hashing import blob_digest
from tests.forger import submit
from tests.services.static import S3, Cached, CloudflarePages, StaticHost, Throttled, static_host
from tests.world import World, before


class PagesWith404(CloudflarePages):
    def __init__(self, folder):
        super().__init__(folder)
        (folder / "404.html").write_text("<!doctype html><p>Not here")


@pytest.fixture
def world(tmp_path):
    """With a board, and then an entry that has no page yet."""
    world = World(tmp_path)
    world.enter("ada")
    league.publish(world.folder)
    with league.batch(world.folder) as writer:
        league.commit_strategy(writer, world.notes, key=world.key("bo"))
    return world


@pytest.fixture(params=[CloudflarePages, PagesWith404, S3, Throttled])
def host(request, world, waits):
    with static_host(request.param, world.public) as host:
        yield host


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(sources, "time", type("Clock", (), {"sleep": (asked := []).append}))
    return asked


def prune(world):
    """Keep only the widest partial tiles."""
    for folder in world.public.glob("tile/*/*.p"):
        for file in sorted(folder.iterdir(), key=lambda each: int(each.name))[:-1]:
            file.unlink()


def test_an_honest_league_is_verified_mirrored_shown_and_restored(world, host):
    assert not (world.public / "seasons/spring/entries/bo.html").exists()
    report = league.verify(host.url, league_id=world.id)
    assert (report.ok, report.checks["site"]) == (True, "pass")
    assert report.details["site"] == world.verify().details["site"]
    assert league.follow(host.url, world.root / "mirror").details["size"] == world.size
    assert [row.entry for row in league.board(host.url).rows] == ["ada"]
    restored = league.restore(host.url, world.folder / "private", world.root / "again")
    assert restored.details["size"] == world.size


def test_a_blob_that_looks_like_a_page_is_not_taken_for_a_missing_one(world, host):
    lineage = b"<!doctype html><p>What I tried"
    submit(world, TrialsRecorded(number=0, trials=1, lineage=blob_digest(lineage)), "ada", blobs=[lineage])
    assert league.verify(host.url).failure is None


def test_a_parcel_is_waiting_until_the_operator_answers(world, host, cli):
    outbox = world.root / "outbox"
    league.commit_decision(host.url, {"AAA": 1}, key=world.key("ada"), out=f"{outbox}/", at=before(1))
    asking = ("status", host.url, "--key", world.key("ada"), "--outbox", outbox)
    assert ".parcel: waiting" in cli(*asking).out
    cli("accept", world.folder, outbox, "--at", before(2))
    assert re.search(r"\.parcel: refused: .*late", cli(*asking).out)


def test_a_missing_blob_fails_as_it_would_on_disk(world, host):
    next(world.public.glob("blobs/*/*")).unlink()
    report = league.verify(host.url)
    assert report.checks["log"] == "fail"
    assert report.to_json() == league.verify(world.public).to_json()


def test_a_forged_page_fails(world, host):
    (world.public / "seasons/spring/index.html").write_text("<!doctype html><p>ada has won")
    assert league.verify(host.url).checks["site"] == "fail"


def test_a_private_bucket_and_a_firewall_are_outages_and_no_verdict(world, tmp_path):
    class Firewall(StaticHost):
        def answer(self, path, query):
            return super().answer(path, query) if path == "checkpoint" else (403, b"Blocked")

    for kind, folder in ((S3, tmp_path / "nothing"), (Firewall, world.public)):
        with static_host(kind, folder) as host, pytest.raises(league.Unavailable, match="403"):
            league.verify(host.url)


@pytest.mark.parametrize(
    ("status", "asked", "waited"),
    [
        (429, None, [1, 2, 4, 8, 16]),
        (429, "0", [1, 2, 4, 8, 16]),
        (429, "soon", [1, 2, 4, 8, 16]),
        (429, "25", [25, 25]),
        (503, "25", [25, 25]),
        (503, None, []),
        (429, "9" * 5_000, []),
        (429, "Fri, 31 Dec 2100 23:59:59 GMT", []),
        (429, "Sun, 06 Nov 1994 08:49:37 GMT", [1, 2, 4, 8, 16]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_busy_host_is_waited_for_as_it_asks_but_not_for_ever(tmp_path, waits, status, asked, waited):
    class Busy(StaticHost):
        def missing(self):
            return status, b"", {"Retry-After": asked} if asked else {}

    with static_host(Busy, tmp_path) as host, pytest.raises(league.Unavailable, match=str(status)):
        league.verify(host.url)
    assert waits == waited


@pytest.fixture
def cached(world):
    """The host has a new board and its pages, and its cache has the checkpoint from before them."""
    with static_host(Cached, world.public) as host:
        host.old = (world.public / "checkpoint").read_bytes()
        world.commit("ada", 1)
        world.release(1)
        world.reveal("ada")
        league.publish(world.folder)
        world.commit("ada", 3)
        prune(world)
        yield host


def test_a_cache_that_can_be_passed_is_passed(world, cached):
    cached.ignores_queries = False
    report = league.verify(cached.url, since=world.public / "checkpoint")
    assert (report.ok, report.size, report.checks["site"]) == (True, world.size, "pass")


def test_pages_newer_than_the_checkpoint_neither_fail_nor_pass(world, cached):
    report = league.verify(cached.url)
    assert (report.ok, report.checks["log"], report.checks["site"]) == (True, "pass", "unchecked")
    assert report.size < world.size


@pytest.mark.parametrize(
    ("true", "forged"),
    [
        (r'(data-cell="verdict"[^>]*>)', r"\1not "),
        (r'data-board="\d+"', 'data-board="200"'),
        (r'data-board="\d+"', 'data-board="999999999"'),
        (r'data-board="(\d+)"', lambda found: f'data-board="{int(found[1]) + 1}"'),
    ],
    ids=["a verdict", "a record to come", "a record far off", "a record that is no board"],
)
def test_a_cache_excuses_no_forged_page(world, cached, true, forged):
    page = world.public / "seasons/spring/entries/ada.html"
    page.write_text(re.sub(true, forged, page.read_text("utf-8")), "utf-8")
    assert league.verify(cached.url).checks["site"] == "fail"


def test_a_cached_checkpoint_is_no_rollback_until_it_has_lasted(world, cached):
    mirror = world.root / "mirror"
    league.follow(world.public, mirror)
    kept = shutil.copy(world.public / "checkpoint", world.root / "kept")
    for since in (kept, mirror):
        with pytest.raises(league.Unavailable, match="cache"):
            league.verify(cached.url, since=since)
    with pytest.raises(league.Unavailable, match="cache"):
        league.follow(cached.url, mirror)

    for file in (kept, mirror / "public/checkpoint"):
        os.utime(file, (time.time() - 3_700,) * 2)
    for since in (kept, mirror):
        assert league.verify(cached.url, since=since).checks["history"] == "fail"
    with pytest.raises(league.Refused, match="rolled back"):
        league.follow(cached.url, mirror)


def test_a_rollback_that_no_cache_explains_is_one_at_once(world, cached):
    league.follow(world.public, world.root / "mirror")
    (world.public / "checkpoint").write_bytes(cached.old)
    cached.old = None
    with pytest.raises(league.Refused, match="rolled back"):
        league.follow(cached.url, world.root / "mirror")


def test_a_cache_excuses_no_fork(world):
    twin = shutil.copytree(world.folder, world.root / "twin")
    league.commit_decision(twin, {"BBB": 1}, key=world.key("ada"), at=before(1))
    world.commit("ada", 1)
    world.commit("bo", 1)
    with static_host(Cached, twin / "public") as host:
        host.old = (twin / "public/checkpoint").read_bytes()
        assert league.verify(host.url, since=world.public).checks["history"] == "fail"


def test_nothing_is_restored_from_a_cached_checkpoint(world, cached):
    with pytest.raises(league.LeagueError, match=r"stale|cache"):
        league.restore(cached.url, world.folder / "private", world.root / "again")
    assert not (world.root / "again/log.sqlite").exists()


def test_a_tile_that_is_outgrown_during_a_read_is_found_by_the_newer_checkpoint(world):
    class Growing(StaticHost):
        def answer(self, path, query):
            if len(self.requests) == 2:
                world.enter("cy", "di")
                prune(world)
            return super().answer(path, query)

    size = world.size
    with static_host(Growing, world.public) as host:
        report = league.verify(host.url)
    assert (report.ok, report.size) == (True, size)
    assert f"/tile/0/000.p/{size + 1}" not in host.requests
