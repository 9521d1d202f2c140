"""A late, repeated, malformed or unauthorised command says one clear line and leaves the league as it was."""

import shlex
import subprocess
import sys

import pytest

import league
from tests.world import World, after, files_of, write_prices

SEASON = """name = "spring"
assets = ["AAA", "BBB", "CCC"]
close = "16:00 UTC"
[schedule]
start = 2024-01-05
every = "7d"
rounds = 4
deadline = "2h"
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Round 1 is over, round 2 is closed, and round 3 has a decision."""
    root = tmp_path_factory.mktemp("played")
    files = {
        "season.toml": SEASON,
        "other.toml": SEASON.replace("= 4", "= 5"),
        "typo.toml": SEASON.replace("rounds", "ruonds"),
        "w.csv": "asset,weight\nAAA,0.5\nBBB,-0.25\n",
        "new.csv": "asset,weight\nCCC,1\n",
        "stray.csv": "asset,weight\nAAA,0.5\nBBC,0.1\n",
        "words.csv": "asset,weight\nBBB,0.1\nAAA,half\n",
        "old.csv": "date,AAA\n1960-01-04,1\n1960-01-05,2\n",
        "heavy.csv": "asset,weight\nAAA,0.75\nBBB,-0.75\n",
    }
    for name, text in files.items():
        (root / name).write_text(text)
    world = World(root, season=root / "season.toml")
    write_prices(root / "prices.csv", world.prices)
    world.enter("ada", "bo", "cy")
    world.key("eve")
    league.withdraw(world.folder, key=world.key("cy"))
    for number in (1, 3):
        world.commit("ada", number, at=None)
    world.release(1)
    world.reveal("ada")
    league.reveal_strategy(world.folder, world.notes, key=world.key("ada"))
    league.publish(world.folder)
    league.init(root / "real", origin="example.org/real")
    return world


REFUSED = [
    ("commit decision league new.csv --key ada.key --round 2", 1, "too late for round 2"),
    ("commit decision league w.csv --key ada.key --at 2024-02-01T00:00:00Z", 1, "No round is open"),
    ("commit strategy league notes.md --key eve.key", 1, "entries to spring closed"),
    ("withdraw league --key ada.key --at 2024-02-01T00:00:00Z", 1, "no open round"),
    ("reveal decision league --key ada.key --round 3", 1, "too early"),
    ("reveal decision league --key ada.key --round 2", 1, "committed no decision"),
    ("commit decision league new.csv --key ada.key --at 2024-01-01T00:00:00Z", 1, "before the last record"),
    ("commit decision league new.csv --key ada.key --round 9", 1, "no round 9"),
    ("commit decision league new.csv --key ada.key --round 0", 1, "no round 0"),
    ("commit decision league heavy.csv --key ada.key", 1, "gross weight is 1.5"),
    ("commit decision league w.csv --key bo.key --entry ada", 1, "belongs to ada"),
    ("commit decision league w.csv --key ada.key --entry adda", 1, 'Did you mean "ada"?'),
    ("commit decision league w.csv --key ada.key --season sprint", 1, 'Did you mean "spring"?'),
    ("commit decision league w.csv --key eve.key", 1, "has not joined"),
    ("commit decision league w.csv --key cy.key", 1, "withdrew cy"),
    ("commit decision league w.csv --key league/private/operator.key", 1, "operator's key"),
    ("commit strategy league w.csv --key ada.key", 1, "has an entry ada already"),
    ("reveal strategy league w.csv --key bo.key", 1, "not the strategy"),
    ("commit data league prices.csv", 1, "is forward"),
    ("open league other.toml", 1, "open already"),
    ("open real season.toml", 1, "first deadline"),
    ("publish real --at 2024-01-01T00:00:00Z", 1, "only a rehearsal"),
    ("init fresh --origin x --at 2024-01-01T00:00:00Z", 1, "only a rehearsal"),
    ("init league --origin example.org/other", 1, "holds a league already"),
    ("board real", 1, "no season yet"),
    (
        "commit decision league stray.csv --key ada.key",
        2,
        'stray.csv line 3: asset "BBC" is not in season spring',
    ),
    ("commit decision league words.csv --key ada.key", 2, "words.csv line 3"),
    ("commit decision league none.csv --key ada.key", 2, "none.csv"),
    ("commit decision league w.csv --key none.key", 2, "no key file none.key"),
    ("commit decision league w.csv --key w.csv", 2, "not a key file"),
    ("commit decision league w.csv --key ada.key --at 2024-01-13", 2, "needs a time and an offset"),
    ("commit decision league w.csv", 2, "--key"),
    ("commit decision league/public w.csv --key ada.key", 2, "--out"),
    ("commit strategy league notes.md --key ada.key --entry ../up", 2, "will not do"),
    ("commit strategy league notes.md --key ada.key --trials -1", 2, "--trials"),
    ("keygen x.key --name 'a b'", 2, "will not do"),
    ("init fresh --origin 'a b'", 2, "will not do"),
    ("open league typo.toml", 2, 'typo.toml line 7, schedule.ruonds: no such key. Did you mean "rounds"?'),
    ("reveal data league", 2, "name the price files"),
    ("rule league --reason x", 2, "exactly one"),
    ("publish nowhere", 2, "not an operator's folder"),
    ("verify nowhere", 2, "no league at nowhere"),
    ("verify league --id 12ab", 2, "64 hex digits"),
    ("board league --round 3", 2, "has not been scored"),
    ("board league --round 1 --diagnostics", 2, "Leave out --round"),
    ("commit decision league new.csv --key ada.key --receipt ada.next.key", 2, "would be written over"),
    ("score prices.csv --units prices --html ada.key", 2, "would be written over"),
    ("board league --as-of 999", 2, "no record 999"),
    ("demo --rounds 501", 2, "1 to 500"),
    ("demo league", 2, "in use"),
    ("comit", 2, "comit"),
    ("keygen '' --name eve", 2, "is a folder"),
    ("withdraw league --key ''", 2, "is a folder"),
    ("inspect prices old.csv --league league", 2, "before 1970"),
]
REPEATED = [
    "init league --origin example.org/test --rehearsal --at 2024-01-02T09:00:00Z",
    "open league season.toml --at 2024-01-02T09:00:00Z",
    "keygen ada.key --name ada",
    "commit strategy league notes.md --key ada.key --at 2024-01-03T09:00:00Z",
    "commit decision league w.csv --key ada.key --round 1 --at 2024-01-05T09:00:00Z",
    "commit decision league w.csv --key ada.key",
    f"reveal data league prices.csv --at {after(1).isoformat()}",
    "reveal decision league --key ada.key",
    "reveal decision league --key ada.key --round 1",
    "reveal strategy league notes.md --key ada.key",
    "withdraw league --key cy.key",
    "publish league",
]


@pytest.fixture(autouse=True)
def _nothing_changes(played, monkeypatch):
    monkeypatch.chdir(played.root)
    before = played.size, files_of(played.public)
    yield
    assert (played.size, files_of(played.public)) == before
    assert not (played.root / "fresh").exists()


@pytest.mark.parametrize(("line", "status", "cause"), REFUSED, ids=[each[0] for each in REFUSED])
def test_a_refusal_is_one_line_with_its_cause(cli, line, status, cause):
    ran = cli(*shlex.split(line))
    assert (ran.status, ran.out, ran.err.count("\n")) == (status, "", 1), ran.err
    assert cause in ran.err
    as_json = cli(*shlex.split(line), "--json")
    assert (as_json.status, as_json.err, list(as_json.json)) == (status, "", ["error"])


@pytest.mark.parametrize("line", REPEATED)
def test_a_repeat_succeeds_and_says_that_nothing_changed(cli, line):
    ran = cli(*shlex.split(line))
    assert ran.status == 0, ran.err
    assert "Nothing changed" in ran.out or "No board has changed" in ran.out
    assert cli(*shlex.split(line), "--json").json["changed"] is False


@pytest.mark.parametrize(
    "line", ["--help", "commit decision league w.csv --key ada.key", "reveal decision league --key ada.key"]
)
def test_help_and_entrants_commands_import_neither_numpy_nor_scipy(line):
    script = (
        "import sys; from cli.main import main; sys.exit(main() or bool({'numpy', 'scipy'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True).returncode == 0
