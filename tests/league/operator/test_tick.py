import json
from datetime import timedelta

import pytest

import league
from tests.hosts import Host, add_settings, python, vendor
from tests.world import OPENING, World, after, before, files_of, season_file, write_prices


@pytest.fixture
def sealed(tmp_path):
    """Ada has sealed all four rounds to the operator."""
    world = World(tmp_path, season=season_file(reveal={"seal": "operator"}))
    world.enter("ada")
    for number in range(1, 5):
        world.commit("ada", number, at=before(1))
    return world


def steps(report):
    return {step.name: step for step in report.steps}


def test_one_tick_catches_up_to_the_board_that_weekly_ticks_reach(sealed, tmp_path):
    vendor(sealed)
    league.restore(sealed.public, sealed.folder / "private", tmp_path / "weekly")
    for number in range(1, 5):
        assert league.tick(tmp_path / "weekly", at=after(number)).ok
        assert league.board(tmp_path / "weekly").through_round == number
    report = league.tick(sealed.folder, at=after(4))
    assert [(step.name, step.status) for step in report.steps] == [
        ("prices spring", "done"),
        ("seals", "done"),
        ("publish", "done"),
    ]
    board = league.board(sealed.public)
    assert board.final
    assert board.rows[0].figures == league.board(tmp_path / "weekly").rows[0].figures
    assert sealed.verify().ok


def test_a_repeated_tick_changes_nothing(sealed, cli):
    vendor(sealed)
    assert cli("tick", sealed.folder, "--at", after(2), "--json").json["changed"]
    published = files_of(sealed.public)
    again = cli("tick", sealed.folder, "--at", after(2), "--json")
    assert (again.status, again.json["changed"]) == (0, False)
    assert files_of(sealed.public) == published


def test_a_failing_step_stops_no_other_and_ends_in_status_3(sealed, cli):
    host = Host(sealed)
    add_settings(sealed, f"[prices]\ncommand = {python('import sys; sys.exit(sys.argv[1])', 'no quota')}")
    ran = cli("tick", sealed.folder, "--inbox", sealed.root / "nowhere", "--at", after(1), "--json")
    assert (ran.status, ran.json["failed"]) == (3, ["inbox", "prices spring"])
    assert 'ended with status 1 and said "no quota"' in ran.json["error"]
    assert [step["name"] for step in ran.json["steps"] if step["status"] == "done"] == [
        "seals",
        "publish",
        "push",
    ]
    assert host.size == sealed.size


def test_the_price_command_is_told_what_is_wanted_but_not_the_passphrase(sealed, monkeypatch):
    monkeypatch.setenv("LEAGUE_PASSPHRASE", "secret")
    sealed.release(1)
    add_settings(
        sealed,
        "[prices]\ncommand = " + python("import os, json; json.dump(dict(os.environ), open('seen', 'w'))"),
    )
    assert "printed nothing" in league.tick(sealed.folder, at=after(3)).error
    seen = json.loads((sealed.folder / "seen").read_text())
    assert [seen[f"LEAGUE_{name}"] for name in ("SEASON", "ASSETS", "FROM", "TO")] == [
        "spring",
        "AAA,BBB,CCC",
        "2024-01-05",
        "2024-01-26",
    ]
    assert "LEAGUE_PASSPHRASE" not in seen


def test_a_season_has_its_own_command_which_may_write_files(sealed):
    for asset, series in sealed.prices.items():
        (sealed.root / "each").mkdir(exist_ok=True)
        write_prices(sealed.root / f"each/{asset}.csv", {"close": series})
    copy = (
        "import os, shutil, sys; shutil.copytree(sys.argv[1], os.environ['LEAGUE_OUT'], dirs_exist_ok=True)"
    )
    add_settings(
        sealed,
        f"[prices]\ncommand = 'exit 1'\n[prices.spring]\ncommand = {python(copy, sealed.root / 'each')}",
    )
    assert league.tick(sealed.folder, at=after(1)).ok
    assert league.board(sealed.public).through_round == 1


def test_a_late_bar_is_waited_for_until_the_feed_must_be_broken(sealed):
    path = vendor(sealed)
    early = {
        asset: {day: price for day, price in series.items() if day < after(1).date()}
        for asset, series in sealed.prices.items()
    }
    write_prices(path, early)
    waiting = league.tick(sealed.folder, at=after(1))
    assert waiting.ok
    assert "have no bar" in steps(waiting)["prices spring"].warnings[0]
    assert league.tick(sealed.folder, at=after(1) + timedelta(days=6)).failed == ["prices spring"]


def test_without_a_price_command_it_says_what_the_operator_owes(sealed):
    report = league.tick(sealed.folder, at=after(1))
    assert report.ok
    assert "league reveal data" in steps(report)["prices spring"].warnings[0]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("[prices]\ncomand = 'x'", 'Did you mean "command"'),
        ("[prices.spring]\ncommand = 7", "line 2, prices.spring.command"),
        ("[prices]\ncommand = ['no-such-program-here']", "could not start"),
        ("[prices]\ncommand = 'echo not a table'", "the price command's output will not do"),
        (
            "[prices.sprng]\ncommand = 'x'",
            'prices.sprng: the league has no such season. Did you mean "spring"',
        ),
        ("[tick]\nrun = 'yes'", "expected true or false"),
    ],
)
def test_bad_settings_and_bad_output_get_one_clear_line(sealed, cli, settings, said):
    add_settings(sealed, settings)
    ran = cli("tick", sealed.folder, "--at", after(1))
    assert ran.status == 3
    assert said in ran.err


def test_a_fault_in_a_table_stops_only_the_step_that_reads_it(sealed):
    add_settings(sealed, "[prices]\ncomand = 'x'\n[serve]\npatiense = 1")
    assert sealed.enter("zed").receipt
    early, due = league.tick(sealed.folder), league.tick(sealed.folder, at=after(1))
    assert (early.failed, due.failed) == ([], ["prices spring"])
    assert ["comand" in each for each in steps(early)["settings"].warnings] == [True, False]
    assert ["patiense" in each for each in steps(due)["settings"].warnings] == [True]


def test_held_out_data_is_revealed_when_entries_have_closed(tmp_path):
    close = OPENING + timedelta(days=2)
    season = {
        "name": "past",
        "kind": "held-out",
        "assets": ["AAA"],
        "close": "16:00 UTC",
        "entries": {"close": close},
    }
    world = World(tmp_path, season=season)
    league.commit_data(world.folder, {"AAA": dict(list(world.prices["AAA"].items())[:65])})
    assert "prices past" not in steps(league.tick(world.folder, at=close - timedelta(seconds=1)))
    assert steps(league.tick(world.folder, at=close))["prices past"].status == "done"


def test_code_runs_only_where_the_settings_say_so(world, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "league.runner.api.run", lambda _, **options: calls.append(options) or league.Outcome("Ran.")
    )
    league.tick(world.folder)
    add_settings(world, "[tick]\nrun = true\nworkers = 2")
    assert steps(league.tick(world.folder))["run"].message == "Ran."
    usual = {"at": None, "sandbox": None, "image": None, "install": False}
    assert calls == [{**usual, "workers": 2, "unattended": True}]


def test_anchoring_follows_the_push_and_an_outage_is_a_warning(world, monkeypatch):
    host, sizes = Host(world), []

    def outage(*_, **__):
        sizes.append(host.size)
        raise league.Unavailable("nothing is anchored")

    monkeypatch.setattr("league.operator.tick.anchor", outage)
    add_settings(world, "[anchor]\ntimestamps = ['https://authority.example']")
    host.go_down()
    assert league.tick(world.folder).failed == ["push"]
    assert not sizes
    host.come_back()
    report = league.tick(world.folder)
    assert (report.ok, steps(report)["anchor"].warnings) == (True, ("nothing is anchored",))
    assert sizes == [world.size]


def test_a_tick_without_parcels_pushes_once(sealed):
    host = Host(sealed)
    vendor(sealed)
    league.tick(sealed.folder, at=after(2))
    assert len(host.pushes) == 1
    assert files_of(host.folder) == files_of(sealed.public)


def test_a_real_league_refuses_at_before_any_step(tmp_path, cli):
    league.init(tmp_path / "real", origin="example.org/real")
    assert cli("tick", tmp_path / "real", "--at", after(1)).status == 1
