import os

import pytest

import league
from league.site import pages, rendering
from tests.league.site.careers import careers
from tests.league.site.doubtful import afresh, site_of


@pytest.fixture
def crowded(monkeypatch):
    """Any site counts as large, and the machine has two cores."""
    monkeypatch.setattr(pages, "PARALLEL_FROM", 1)
    monkeypatch.setattr(rendering, "_BATCH", 2)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_other_processes_make_the_same_pages(tmp_path, request, monkeypatch):
    world = careers(tmp_path)
    request.getfixturevalue("crowded")
    add, sent = rendering.Batches.add, []

    def add_and_wait(workers, page):
        """So that every whole batch finds room."""
        add(workers, page)
        sent.extend(path for sums, _ in workers._sent for path in sums.result())

    monkeypatch.setattr(rendering.Batches, "add", add_and_wait)
    assert afresh(world, tmp_path / "shared") == site_of(world.public)
    assert {"entrants/ada.html", "seasons/autumn/entries/bob.html", "seasons/spring/badges/cy.svg"} <= {*sent}
    assert (tmp_path / "shared" / pages.MEMORY).read_bytes() == afresh_memory(world, tmp_path, monkeypatch)


def afresh_memory(world, root, monkeypatch):
    monkeypatch.setattr(pages, "PARALLEL_FROM", 0)
    afresh(world, root / "alone")
    return (root / "alone" / pages.MEMORY).read_bytes()


def test_a_page_that_another_process_cannot_write_is_named_and_made_next_time(world, crowded, tmp_path):
    world.play("ada", "bob")
    (page := world.public / "seasons/spring/entries/ada.html").unlink()
    page.mkdir()
    (world.public / pages.MEMORY).unlink()
    with pytest.raises(league.Unavailable, match=r"log is published, but .*ada\.html cannot be written"):
        league.publish(world.folder)
    page.rmdir()
    league.publish(world.folder)
    assert site_of(world.public) == afresh(world, tmp_path / "fresh")
