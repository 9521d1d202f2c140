"""Every screen fits a phone, passes axe in both colour schemes, and works by keyboard."""

import shutil

import pytest

import league
from tests.app.kit import IN, SELF, enter, make_keys, save_keys
from tests.browsers import axe_faults
from tests.hosts import add_settings
from tests.world import before, season_file

MARKUP = "<img src=x onerror=alert(1)>"
LONG = "w" * 64


def screens(club, tab):
    """Goes through every screen, and names each once it is drawn."""
    tab.sees("Pick a name")
    yield "welcome"
    tab.fill("Your name", LONG)
    tab.press("Make my keys")
    tab.sees("Save your two keys")
    yield "keys"
    save_keys(tab)
    tab.press("More options")
    tab.press("Enter as")
    tab.sees("Describe your strategy")
    yield "enter"
    tab.fill("Your strategy", MARKUP)
    tab.press("Enter as")
    tab.press("Paste from a spreadsheet")
    tab.fill("Two columns", "AAA\t2")
    tab.press("Use these weights")
    tab.fill(MARKUP, "-120")
    tab.sees("The weights come to 120%, and the season allows at most 100%.")
    yield "paste"
    tab.press("Percents")
    tab.fill(MARKUP, "-20")
    parcel = tab.save("Seal my decision")
    yield "parcel"
    league.accept(club.folder, [parcel])
    club.release(1)
    club.reveal_with(tab)
    league.publish(club.folder)
    tab.press("Check again")
    tab.sees("Position")
    for folded in ("Decide another", "Your strategy", "Withdraw", "Your receipts", "Keys and", "Sign out"):
        tab.press(folded)
    yield "standing"
    tab.fill("AAA", "5")
    tab.save("Seal my decision")
    club.move_to(before(4))
    tab.visit(club.link)
    tab.sees("Keep them for round 4")
    yield "late"
    tab.press("Keys and")
    tab.choose("Open a key file", tab.next_key)
    tab.sees("Could someone else")
    yield "recover"
    tab.visit((club.public / "app.html").as_uri())
    tab.sees("Open a league")
    yield "open"


def awkward(club):
    club = club(
        parcels=True, season=season_file(5, rules=2, assets=["AAA", MARKUP, LONG], reveal={"seal": "self"})
    )
    club.prices = dict(zip(["AAA", MARKUP, LONG], club.prices.values(), strict=True))
    return club


@pytest.mark.parametrize(("width", "scheme"), [(320, "light"), (320, "dark"), (1280, "light")])
def test_every_screen_fits_and_has_no_serious_fault(club, width, scheme):
    club = awkward(club)
    tab = club.tab(viewport={"width": width, "height": 640}, color_scheme=scheme)
    asked = []
    tab.page.on("request", lambda request: asked.append(request.url))
    for name in screens(club, tab):
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert axe_faults(tab.page) == [], name
        assert tab.page.locator("img").count() == 0, name
    assert all(url.startswith((club.url, "file:", "blob:")) for url in asked)


def rare_screens(club, tab):
    """A locked key, an invitation, and a log that has been rewritten."""
    with league.passphrase("words"):
        league.keygen(locked := club.root / "locked.key", name="locked", passphrase=True)
    tab.choose("Open a key file", locked)
    tab.sees("This key is locked")
    yield "locked"
    tab.press("Back")
    make_keys(tab, "ada")
    tab.sees("Ask to be invited")
    yield "invitation"
    league.invite(club.folder, tab.page.inner_text(".card"))
    tab.press("Check for my invitation")
    enter(tab)
    club.seal(tab, 1, {"AAA": "5"})
    shutil.copytree(club.folder, backup := club.root / "backup")
    tab.fill("AAA", "6")
    club.hand_in(tab, "Replace my decision")
    tab.sees("AAA 6%")
    club.restore(backup)
    club.release(1)
    tab.visit(club.link)
    tab.sees("is held back")
    yield "rewritten"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_rare_screens_fit_a_phone_and_have_no_serious_fault(club, scheme):
    club = club(parcels=True, invited=True, season=SELF)
    tab = club.tab(viewport={"width": 320, "height": 640}, color_scheme=scheme)
    for name in rare_screens(club, tab):
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 320, name
        assert axe_faults(tab.page) == [], name


def test_a_newcomer_enters_and_seals_with_the_keyboard_alone(club):
    club = club()
    tab = club.tab(timezone_id="Asia/Tokyo")
    keyboard = tab.page.keyboard

    def reach(words):
        name = "(document.activeElement.labels?.[0] ?? document.activeElement).textContent"
        tab.sees(words)
        for _ in range(8):
            keyboard.press("Tab")
            if tab.page.evaluate(name).startswith(words):
                return
        pytest.fail(f"{words} is more than 8 tabs from where the last step left the focus")

    tab.sees("Fri, 5 Jan 2024, 23:00 GMT+9")
    assert "Fri, 5 Jan 2024, 14:00 UTC" in tab.text()
    reach("Your name")
    keyboard.type("ada\n")
    for button in ("Save my next key", "Save my key"):
        reach(button)
        with tab.page.expect_download():
            keyboard.press("Enter")
    reach("I have both files")
    keyboard.press("Space")
    reach("Your strategy")
    keyboard.type("Buy.")
    reach("Enter as")
    keyboard.press("Enter")
    tab.sees(IN)
    reach("AAA")
    keyboard.type("50\n-25")
    reach("Seal my decision")
    keyboard.press("Enter")
    tab.sees("AAA 50% BBB \N{MINUS SIGN}25%")
    tab.page.locator(":focus", has_text="Decision for round 1").wait_for()


def test_a_search_reaches_any_of_many_assets_and_the_total_follows(club):
    assets = [f"T{number:03}" for number in range(500)]
    mandate = {"min_gross": 0.5, "max_gross": 1, "max_weight": 0.4}
    club = club(season=season_file(2, rules=2, assets=assets, aliases={"Acme": "T444"}, mandate=mandate))
    league.rule(club.folder, retire_asset="T001", reason="Delisted.")
    tab = club.join("ada")
    assert "Show 480 more assets" in tab.text()
    assert "T001 retired" in tab.text()
    tab.fill("Search assets", "nothing")
    tab.sees("No asset matches “nothing”")
    tab.fill("Search assets", "acme")
    tab.fill("T444", "30")
    tab.sees("The weights come to 30%, and the season needs at least 50%.")
    tab.fill("Search assets", "")
    tab.fill("T000", "45")
    tab.sees("T000 is over the limit of 40% for one asset.")
    tab.fill("T000", "4o")
    tab.sees("The weight of T000 is not a number")
    assert tab.page.get_by_role("button", name="Seal").is_disabled()
    tab.fill("T000", "40")
    tab.press("Short T444")
    tab.press("Show 479 more assets")
    assert tab.page.locator(".weights input").count() == 500
    tab.sees("70% of 50% to 100% used")
    club.seal(tab, 1, {})
    assert not league.commit_decision(club.folder, {"T000": 0.4, "T444": -0.3}, key=tab.key).changed


def test_the_operators_words_stay_text_and_only_web_addresses_are_links(club):
    club = club(invited=True)
    add_settings(club, f'contact = "{MARKUP} javascript:alert(1) (https://example.org/ask)."')
    league.publish(club.folder)
    tab = club.tab()
    make_keys(tab, "ada")
    tab.sees(MARKUP)
    assert [each.get_attribute("href") for each in tab.page.locator("main a").all()] == [
        "https://example.org/ask"
    ]


def test_the_sites_button_leads_to_the_app_for_this_league(club):
    club = club()
    tab = club.tab(link=club.server.link)
    tab.press("Enter")
    tab.sees("Pick a name")
    assert tab.page.url.startswith(club.link)
    assert league.verify(f"{club.link}&season=spring").checks["identity"] == "pinned"
