"""Leagues that earn cautions, and ways to read their pages."""

import re
import time
from html import unescape

import league
from league.site.build import write_site
from league.store.access import read_league
from tests.hosts import add_settings
from tests.world import ASSETS, OPENING, World, after, before, files_of, made_up_prices, season_file, start

NO_GATES = dict.fromkeys(("sample", "deflation", "sizing", "reliability", "significance", "exposure"), False)


class LiveWorld(World):
    """A league that is no rehearsal, on a clock that the test moves."""

    def __init__(self, root, monkeypatch, season=None, max_jump="520w", **init):
        self.root, self.folder, self.public = root, root / "league", root / "league/public"
        self.now = OPENING.timestamp()
        monkeypatch.setattr(time, "time", lambda: self.now)
        self.id = league.init(self.folder, origin="example.org/test", **init).league_id
        if max_jump:
            add_settings(self, f'[clock]\nmax_jump = "{max_jump}"')
        self.prices, self.notes = made_up_prices(), root / "notes.md"
        self.notes.write_text("A strategy.\n")
        league.open_season(self.folder, season or season_file())

    def commit(self, name, number, weights=None, **options):
        self.now = max(self.now, before(number).timestamp())
        return super().commit(name, number, weights, at=None, **options)

    def release(self, number, **options):
        self.now = max(self.now, after(number).timestamp())
        return super().release(number, at=None, **options)


def autumn(week=8, **more):
    file = season_file(name="autumn", **more)
    return file | {"schedule": file["schedule"] | {"start": start(week).date()}}


def foresee(world, name, rounds, assets=ASSETS, **options):
    """Decide each round knowing its prices."""
    for number in range(1, rounds + 1):
        first, last = start(number).date(), start(number + 1).date()
        weights = {
            each: 0.3 if world.prices[each][last] > world.prices[each][first] else -0.3 for each in assets
        }
        world.commit(name, number, weights, **options)


def correct(world, **options):
    prices = world.prices | {"AAA": world.prices["AAA"] | {start(2).date().replace(day=10): 90.0}}
    return league.correct(world.folder, prices, round=1, reason="A bad tick.", **options)


def text_of(world, path):
    return " ".join(unescape(re.sub("<[^>]*>", " ", (world.public / path).read_text("utf-8"))).split())


def site_of(folder):
    """The pages, badges and calendars. The app is the same for every league."""
    files = files_of(folder).items()
    made = {path: data for path, data in files if path.suffix in (".html", ".svg", ".ics")}
    return {path: data for path, data in made.items() if path.name != "app.html"}


def afresh(world, folder):
    with read_league(world.folder) as snapshot:
        write_site(snapshot, folder, int(time.time()))
    return site_of(folder)
