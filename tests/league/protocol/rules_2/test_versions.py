"""The version belongs to a season, and each version has exactly its own keys."""

import pytest

import league
from league.config.season import read_season
from league.protocol.season import Rules
from ledger import codec
from tests.forger import caught, opening, ruling
from tests.world import World, season_file


def test_the_defaults_of_each_version():
    old, new = read_season(season_file()), read_season(season_file(rules=2))
    assert (old.scorer, old.preset, old.entries.per_entrant, old.entries.kinds) == (
        1,
        "standard",
        100,
        "both",
    )
    assert (new.scorer, new.preset, new.entries.per_entrant, new.entries.kinds) == (
        2,
        "calibrated",
        3,
        "sealed",
    )
    assert (new.disputes, new.recovery, new.board_every) == (14 * 86_400, "none", 1)
    assert read_season(season_file(rules=2, kind="held-out")).entries.kinds == "both"
    assert read_season(season_file(rules=1)).encode() == old.encode()


@pytest.mark.parametrize(
    "setting",
    [
        {"disputes": "1d"},
        {"recovery": "none"},
        {"board_every": 2},
        {"entries": {"kinds": "both"}},
        {"preset": "calibrated"},
    ],
)
def test_a_new_setting_without_the_version_names_the_remedy(setting):
    with pytest.raises(league.BadInput, match=r"this needs rules 2\. Add rules = 2"):
        read_season(season_file(**setting))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rules": 3}, "knows rules 1 to 2"),
        ({"disputes": "0d"}, "disputes: it must be greater"),
        ({"recovery": "operator"}, 'needs seal = "operator"'),
        (
            {"kind": "held-out", "schedule": None, "entries": {"close": "2024-02-01", "kinds": "sealed"}},
            "takes only code",
        ),
    ],
)
def test_settings_that_cannot_work(settings, cause):
    with pytest.raises(league.BadInput, match=cause):
        read_season(season_file(**{"rules": 2} | settings))


def test_each_version_has_one_encoding():
    old, new = (read_season(season_file(rules=version, preset="standard")).to_map() for version in (1, 2))
    for rules, cause in [
        (old | {"recovery": "none"}, "rules 1 have no key recovery"),
        (old | {"entries": new["entries"]}, "rules 1 have no key kinds"),
        (old | {"scorer": 2}, "go with scorer 1"),
        ({key: new[key] for key in new if key != "board_every"}, "rules 2 need the key board_every"),
        (new | {"scorer": 1}, "go with scorer 2"),
    ]:
        with pytest.raises(league.Refused, match=cause):
            Rules.parse(rules)


def test_rules_1_refuse_the_gates_of_scorer_2(tmp_path):
    gates = read_season(season_file(rules=2)).to_map()["gates"]
    blob = codec.encode(read_season(season_file()).to_map() | {"gates": gates})
    caught(World(tmp_path, season=False), "unknown gate", check="log", **opening(blob))


@pytest.mark.parametrize(
    "act",
    [
        {"act": "admit", "entrant": "ada"},
        {"act": "reinstate", "entry": "ada"},
        {"act": "extend-grace", "until": 2 * 10**9},
        {"act": "hand-over", "entry": "ada", "to": "bo"},
        {"act": "retire-asset", "asset": "AAA", "price": "1"},
        {"act": "retire-asset", "asset": "AAA", "price": None},
    ],
)
def test_rules_1_take_no_new_ruling(world, act):
    caught(world, "this ruling needs rules 2", ruling(**act))


def test_a_retirement_under_rules_2_has_its_key_for_the_price(opened):
    caught(opened(), "rules 2 need the key price", ruling(act="retire-asset", asset="AAA"))


def test_open_warns_of_the_first_season_under_rules_2_alone(tmp_path):
    folder = World(tmp_path, season=False).folder

    def said(name, **more):
        outcome = league.open_season(folder, season_file(name=name, **more))
        return "names no version" in outcome.message, any("must upgrade" in each for each in outcome.warnings)

    found = [said("a"), said("b", rules=1), said("c", rules=2, preset="standard"), said("d", rules=2)]
    assert found == [(True, False), (False, False), (False, True), (False, False)]


@pytest.mark.parametrize("preset", ["standard", "calibrated"])
def test_neither_plain_preset_is_warned_of(tmp_path, preset):
    outcome = league.open_season(World(tmp_path, season=False).folder, season_file(rules=2, preset=preset))
    assert not any("flattering" in each for each in outcome.warnings)


def test_rules_1_name_no_markets():
    with pytest.raises(league.Refused, match="rules 1 have no key markets"):
        Rules.parse(read_season(season_file()).to_map() | {"markets": {"XNYS": [0]}})
