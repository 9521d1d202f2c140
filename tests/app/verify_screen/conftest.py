from contextlib import ExitStack, closing

import pytest

import league
from tests.app.kit import built_app
from tests.app.verify_screen.kit import ACCENTS, LONG, MARKUP
from tests.browsers import ChromiumTab
from tests.league.site.doubtful import NO_GATES
from tests.league.site.hosting import hosted
from tests.services.settings import anchor_at, trust, use_services
from tests.services.witness import witness_double
from tests.world import ASSETS, World, before, season_file


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    """A witnessed season with no gates of skill. One entry hides its rounds, and one is ruled out."""
    built_app()
    world = World(tmp_path_factory.mktemp("played"), season=season_file(2, gates=NO_GATES))
    names = ("ada", LONG, "bo", "cy")
    world.enter(*names)
    world.receipt = world.commit("ada", 1, receipt=world.root / "ada.tlog-proof").receipt_file
    for number in (1, 2):
        for place, name in enumerate(names):
            world.commit(name, number, {ASSETS[place % 3]: 0.5 - place / 3}, at=before(1))
    with witness_double() as witness:
        use_services(world.folder, [witness])
        world.policy = trust(world.root / "policy", [witness]).read_text()
        anchor_at(world.folder, before(1), witness)
    use_services(world.folder)
    world.release(2)
    for name in names[:3]:
        world.reveal(name)
    league.rule(world.folder, disqualify="bo", reason=f"{MARKUP} z{ACCENTS} {'w' * 300}")
    league.publish(world.folder, at=before(20))
    with hosted(world.public) as world.url:
        yield world


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def tab(browser, tmp_path):
    with closing(ChromiumTab(browser, tmp_path / "downloads")) as opened:
        yield opened


@pytest.fixture
def saved(tab, tmp_path):
    """The screen of a copy of the app that is on the reader's disk."""
    (file := tmp_path / "saved.html").write_bytes(built_app())
    tab.visit(file.as_uri())
    tab.press("verify a league")
    tab.sees("Which league?")
    return tab
