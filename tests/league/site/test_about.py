"""The operator's own words, and display names."""

import json

import pytest

import league
from league.config.settings import SETTINGS, SiteSettings, read_settings
from league.site import paths
from tests.league.site.doubtful import correct, site_of, text_of
from tests.world import files_of

MARKUP = "<img src=x onerror=alert(1)> {{ 7*7 }}"
JOSE = "\N{LEFT DOUBLE QUOTATION MARK}José García\N{RIGHT DOUBLE QUOTATION MARK}"
WORDS = ("title", "description", "prizes", "contact", "parcels")


def say(world, text):
    (world.folder / SETTINGS).write_text(text, "utf-8")
    return league.publish(world.folder)


def about(world):
    return json.loads((world.public / paths.ABOUT).read_bytes())


def test_without_settings_the_app_gets_empty_words(world):
    assert about(world) == dict.fromkeys(WORDS, "") | {"names": {}}


def test_the_operators_words_stay_text(world):
    say(world, "[site]\n" + "".join(f'{key} = "{key}: {MARKUP}"\n' for key in WORDS))
    assert about(world) == {key: f"{key}: {MARKUP}" for key in WORDS} | {"names": {}}
    assert all(f"{key}: {MARKUP}" in text_of(world, paths.HOME) for key in WORDS)
    assert "example.org/test" in text_of(world, paths.HOME)
    raw = [path.name for path, data in site_of(world.public).items() if b"<img src=x" in data]
    assert raw == ["deadlines.ics"]


@pytest.mark.parametrize("update", [league.publish, league.tick])
def test_a_name_is_erased_from_every_file_with_no_new_record(world, update):
    first = league.board(world.play("bob", "Jose").folder).record
    correction = correct(world).index
    say(world, '[site]\ntitle = "Old title"\n[site.names]\njose = "José García"\nabsent = "Not Joined"')
    assert about(world)["names"] == {"Jose": "José García"}
    for page in (
        paths.HOME,
        paths.season_page("spring"),
        paths.board_page("spring", first),
        paths.entry_page("spring", "Jose"),
        paths.correction_page("spring", correction),
    ):
        assert f"Jose {JOSE}" in text_of(world, page)
    assert not [path for path, data in files_of(world.public).items() if b"Not Joined" in data]
    assert world.verify().checks["site"] == "pass"
    size = world.size
    (world.folder / SETTINGS).write_text("")
    update(world.folder)
    assert not [
        path for path, data in files_of(world.public).items() if b"Garc" in data or b"Old title" in data
    ]
    assert world.size == size


def test_a_display_name_cannot_pass_for_a_signed_one(world):
    world.enter("ada", entry="fast")
    world.play("bob")
    say(world, '[site.names]\nada = "bob"')
    quoted = "ada \N{LEFT DOUBLE QUOTATION MARK}bob\N{RIGHT DOUBLE QUOTATION MARK}"
    assert f"fast {quoted}" in text_of(world, paths.season_page("spring"))
    assert f"Entry by {quoted}" in text_of(world, paths.entry_page("spring", "fast"))


def test_a_fault_keeps_the_last_words_and_stops_no_board(world):
    say(world, '[site]\ntitle = "Kept"')
    world.enter("ada")
    outcome = say(world, '[site]\ntitel = "New"')
    assert "line 2, site.titel: no such key" in outcome.warnings[0]
    assert (outcome.changed, about(world)["title"]) == (True, "Kept")
    assert [step.warnings for step in league.tick(world.folder).steps if step.warnings] == [outcome.warnings]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (f'[site]\ntitle = "{"x" * 101}"', "101 characters, and the most is 100"),
        (f'[site]\nprizes = "{"x" * 4_001}"', "the most is 4,000"),
        ("[site]\ncontact = 7", "expected text in quotes"),
        ('[site.names]\nada = "a\\u202eb"', r"line 2, site.names.ada: .* U\+202E"),
        ('[site.names]\nada.v2 = "Ada"', "a name with a dot needs quotes"),
        ('[site.names]\n"José" = "jose"', '"José" cannot be an entrant'),
        ('[site.names]\nada = "One"\nAda = "Two"', "stands twice"),
        ('[site]\nnames = "Ada"', "expected a table"),
    ],
)
def test_bad_settings_are_refused_with_their_place(tmp_path, text, says):
    (tmp_path / SETTINGS).parent.mkdir()
    (tmp_path / SETTINGS).write_text(text, "utf-8")
    with pytest.raises(league.BadInput, match=says):
        read_settings(tmp_path, SiteSettings)
