"""The README and the pages that have no test of their own, as they are written."""

import re
import shutil

import pytest

import league
from tests.docs.guides import Guide
from tests.league.lab.kit import LAB, double
from tests.league.runner.kit import STRATEGIES, bubblewrap
from tests.outside import ROOT
from tests.services.loopback import serving
from tests.world import World, before, made_up_prices, season_file, write_prices

PAGES = sorted(page.relative_to(ROOT) for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
PORT_8080 = "http://127.0.0.1:8080"


@pytest.fixture
def guide(tmp_path):
    """Opens a page in a folder that stands in for a clone. Every shell block on it must be run."""
    opened = []
    for name in ("fixtures", "league"):
        (tmp_path / name).symlink_to(ROOT / name)
    write_prices(tmp_path / "prices.csv", made_up_prices(days=130))
    yield lambda page: opened.append(Guide(page, tmp_path)) or opened[-1]
    assert not [block.text for page in opened for block in page.unused]


def league_fx(tmp_path, name, **season):
    """A rehearsal league `fx` in a folder of its own, beside `ada.key`."""
    (root := tmp_path / name).mkdir()
    world = World(root, season=season_file() | season)
    world.folder = world.folder.rename(root / "fx")
    world.key("ada")
    shutil.copy(tmp_path / "prices.csv", root)
    return world


def held_out(tmp_path):
    code, schedule = {"warmup": 20}, {"start": "2024-01-05", "every": "7d", "rounds": 2}
    return league_fx(
        tmp_path, "held", kind="held-out", entries={"close": before(1)}, code=code, schedule=schedule
    )


def test_the_readme_gets_a_stranger_to_a_verified_board(guide, tmp_path):
    page = guide("README.md")
    page.follow("forward-league", replace={"make demo": "league demo demo", "make test": "true"})
    assert "ada" in page.follow("Run a league by hand")
    assert league.verify(tmp_path / "fx/public").ok
    assert league.board(tmp_path / "fx/public").through_round == 1


def test_the_page_on_files(guide):
    page = guide("docs/files.md")
    assert "AAA" in page.follow("Files")
    page.follow("Flags", status=2)
    page.follow("Which column is judged", status=2)
    page.follow("Choosing the columns of prices", status=2)
    page.follow("Choosing the column of weights")
    page.follow("Realism")


def test_the_page_on_code(guide, tmp_path):
    bubblewrap()
    page, world = guide("docs/code.md"), held_out(tmp_path)
    assert "momentum" in page.follow("Code entries")
    shutil.copy(STRATEGIES / "reversion.py", tmp_path / "my_agent.py")
    with serving(lambda *_: (200, b'{"orders": []}')) as url:
        assert page.follow("An agent", replace={PORT_8080: url}).count("ran without a sandbox") == 2
    shutil.copy(STRATEGIES / "momentum.py", world.root)
    later = {"reveal data fx": "reveal data fx --at 2024-03-01T00:00:00Z"}
    assert "repeats every decision" in page.follow("Seasons", replace=later, cwd=world.root)


def test_the_page_on_the_lab(guide, tmp_path):
    bubblewrap()
    page, world, held = guide("docs/lab.md"), league_fx(tmp_path, "forward"), held_out(tmp_path)
    (world.root / "fixtures").symlink_to(ROOT / "fixtures")
    with double() as model:
        model.script = ['{"A1": 0.1}']
        env = {"LEAGUE_JOURNAL": str(tmp_path / "journal"), "GENERATOR_BASE_URL": model.url}
        here = {"cwd": world.root, "env": env}
        for folder in (world.root, held.root):
            shutil.copy(LAB / "models.toml", folder)
        assert "ada-evolved" in page.follow("Search", replace={"--budget 200": "--budget 3"}, **here)
        assert "failed compile" in page.follow("Generate", replace={f"{PORT_8080}/v1": model.url}, **here)
        page = guide("docs/models.md")
        assert "ada-analyst" in page.follow("Make an entry", **here)
        now = {"--within": f"--entry ada-analyst --at {before(1).isoformat()} --within"}
        assert "round 1" in page.follow("In a forward season", replace=now, **here)

        analyst, key = world.root / "analyst", held.key("ada")
        league.commit_data(held.folder, held.prices)
        league.commit_strategy(held.folder, analyst, key=key, entry="ada-analyst", code=True)
        league.reveal_strategy(held.folder, analyst, key=key)
        league.reveal_data(held.folder, at="2024-03-01T00:00:00Z")
        assert "repeats every decision" in page.follow("In a held-out season", cwd=held.root, env=env)
    assert '"request"' in (held.root / "traces.jsonl").read_text()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", (ROOT / page).read_text("utf-8")):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
