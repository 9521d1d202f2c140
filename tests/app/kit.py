"""A league on a clock that the test moves, with entrants who have only a browser."""

import shutil
from contextlib import ExitStack

import league
from league.entrant.remote import wire
from league.protocol.state import Slot
from league.site.app import shipped_app
from league.store.access import read_league
from tests.browsers import ChromiumTab, FirefoxTab
from tests.hosts import add_settings
from tests.league.site.doubtful import LiveWorld
from tests.league.site.hosting import hosted
from tests.outside import missing
from tests.world import season_file

DAY = 86_400
INBOX = "https://example.org/inbox"
IN = "The receipt, which the operator signed, has been checked."

STATEMENTS, STATE, CHECKPOINT = "**/v1/statements", "**/v1/state", "**/checkpoint?*"
SELF = season_file(3, rules=2, reveal={"seal": "self"})


def built_app():
    return shipped_app() or missing("the browser app: run `make app`")


class Club(LiveWorld, ExitStack):
    """It is served by `league serve`, or by a static host if `parcels` is true."""

    def __init__(self, root, monkeypatch, browser, *, parcels=False, season=None, **init):
        ExitStack.__init__(self)
        built_app()
        LiveWorld.__init__(self, root, monkeypatch, season or season_file(3, rules=2), **init)
        add_settings(self, f'[site]\ntitle = "The club"\nparcels = "Upload it to {INBOX}."')
        league.publish(self.folder)
        self.browser, self.parcels, self.tabs, self.count = browser, parcels, [], 0
        if parcels:
            self.url = self.enter_context(hosted(self.public))
        else:
            self.server = self.enter_context(league.serve(self.folder))
            self.url = self.server.url
        self.link = f"{self.url}/app.html#id={self.id}"

    def tab(self, *, firefox=False, link=None, **options):
        """A new device. Firefox keeps the machine's own time, which is years ahead of the league's."""
        self.count += 1
        downloads = self.root / f"downloads-{self.count}"
        tab = FirefoxTab(downloads) if firefox else ChromiumTab(self.browser, downloads, **options)
        self.callback(tab.close)
        if not firefox:
            self.tabs.append(tab)
            self.move_to(self.now)
        tab.visit(link or self.link)
        return tab

    def move_to(self, when):
        self.now = when if isinstance(when, int | float) else when.timestamp()
        for tab in self.tabs:
            tab.page.clock.set_fixed_time(self.now)

    def join(self, name, **options):
        tab = self.tab(**options)
        make_keys(tab, name)
        enter(tab)
        if not self.parcels:
            tab.sees(IN)
        return tab

    def restore(self, backup):
        """The operator goes back to an earlier copy of its folder."""
        shutil.rmtree(self.folder)
        shutil.copytree(backup, self.folder)

    def sign_in(self, key):
        tab = self.tab()
        tab.choose("Open a key file", key)
        tab.sees("Signed in as")
        return tab

    def save_new_keys(self, tab):
        tab.next_key, tab.key = tab.save("Save my next key"), tab.save("Save my key")
        self.hand_in(tab, "I have both files")

    def reveal_with(self, tab):
        self.move_to(self.now)
        tab.visit(self.link)
        tab.sees("Reveal")
        if self.parcels:
            self.hand_in(tab, "Save the parcel")
        tab.sees("Revealed")

    def hand_in(self, tab, button):
        """Presses a button that makes a statement, and sees that into the log."""
        if self.parcels:
            assert league.accept(self.folder, [tab.save(button)]).ok
            tab.press("Check again")
        else:
            tab.press(button)

    def seal(self, tab, number, weights, button=None):
        tab.sees(f"Your weights for round {number}")
        for asset, text in weights.items():
            tab.fill(asset, text)
        self.hand_in(tab, button or f"Seal my decision for round {number}")
        tab.sees("These weights are sealed and in.")


def make_keys(tab, name):
    tab.fill("Your name", name)
    tab.press("Make my keys")
    save_keys(tab)


def save_keys(tab):
    tab.next_key, tab.key = tab.save("Save my next key"), tab.save("Save my key")
    tab.press("I have both files")


def enter(tab, strategy="Buy what rose."):
    tab.fill("Your strategy", strategy)
    tab.press("Enter as")
    tab.sees("Your weights for round")


def slot(club, number=1):
    with read_league(club.folder) as log:
        return log.state.get(Slot, "spring", "ada", number)


def changing(change):
    """A server that does as it is asked, and then changes its answer."""

    def handle(route):
        reply = route.fetch()
        answer = wire.Answer.decode(reply.body())
        route.fulfill(response=reply, body=answer.model_copy(update=change(answer)).encode())

    return handle


def freeze_files(tab, club):
    """The published log stays as it is now, so only the server's answers bring news."""
    note = (club.public / "checkpoint").read_bytes()
    tab.page.route(CHECKPOINT, lambda route: route.fulfill(body=note))


def press_seal(tab, weight="50"):
    tab.fill("AAA", weight)
    tab.press("Seal my decision")
