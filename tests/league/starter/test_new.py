import json
import re
import subprocess
import time
import tomllib
from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest

import league
from league.config.markets import parse_market
from league.config.settings import settings_faults
from league.starter import files
from league.store.access import read_league
from tests.docs.outside_world import outside_world, prices_on
from tests.outside import program
from tests.services.ecb import ecb_double
from tests.services.yahoo import yahoo_double
from tests.world import files_of

NOW = datetime(2027, 3, 3, 9, tzinfo=UTC)
FX = {"url": "example.org/fx", "source": "ecb", "assets": "USD, JPY"}


@pytest.fixture(autouse=True)
def outside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "time", NOW.timestamp)
    with outside_world() as made:
        made.sources.append(ecb_double(made.net, prices_on(["USD", "JPY"], parse_market("ECB").is_open)))
        made.sources.append(
            yahoo_double(made.net, prices_on(["SPY", "ISF.L"], lambda day: day.weekday() < 5))
        )
        made.at(NOW)
        yield made


def rules_of(folder):
    with read_league(folder) as log:
        return log.state.season(*log.state.league.seasons)[1]


@pytest.mark.parametrize(
    ("kind", "seal", "rank", "first"),
    [
        ("solo", "operator", "dsr_z", 4),
        ("club", "operator", "total_return", 12),
        ("contest", "drand", "dsr_z", 12),
    ],
)
def test_each_kind_opens_with_defaults_for_people_and_contacts_only_its_source(
    outside, tmp_path, kind, seal, rank, first
):
    program("git")
    outcome = league.new(kind, "fx", **FX | {"url": "https://me.github.io/fx/"})
    rules = rules_of("fx")
    assert (rules.version, rules.entries.late, rules.reveal.seal, rules.rank) == (2, True, seal, rank)
    assert rules.rounds[0].start == datetime(2027, 3, first, 13, 10, tzinfo=UTC).timestamp()
    assert "European Central Bank" in rules.source
    assert outcome.message.endswith(link := f"https://me.github.io/fx#id={outcome.league_id}")
    assert (outcome.details["link"], outcome.warnings) == (link, ())
    assert all(name in outcome.message for name in (*files.AUTHORITIES, "drand"))
    assert {each.host for each in outside.net.requests} == {"data-api.ecb.europa.eu"}
    settings = tomllib.loads((tmp_path / "fx/private/settings.toml").read_text())
    assert (len(settings["anchor"]["timestamps"]), len(settings["drand"]["relay"])) == (3, 4)
    assert not list(settings_faults(tmp_path / "fx", [rules.name]))
    assert league.verify("fx/public").checks["site"] == "pass"
    inbox = "Upload it at https://github.com/me/fx-inbox/upload/main" if kind == "club" else ""
    assert json.loads((tmp_path / "fx/public/about.json").read_bytes())["parcels"] == inbox


def test_init_contacts_nothing(outside):
    league.init("fx", origin="example.org/fx")
    league.tick("fx")
    assert not outside.net.requests


def test_prices_that_may_not_be_republished_make_a_private_season_with_a_board_a_month(tmp_path):
    stocks = FX | {"source": "yahoo", "assets": ["SPY", "ISF.L"], "market": ["XNYS", "ISF.L=XLON"]}
    outcome = league.new("solo", "a", **stocks)
    rules = rules_of("a")
    assert (rules.private, rules.board_every, rules.markets) == (True, 22, {"XNYS": (), "XLON": (1,)})
    assert "It is private because of its prices" in outcome.message
    league.new("solo", "b", **stocks, private=False)
    assert not rules_of("b").private
    assert tomllib.loads((tmp_path / "b/private/settings.toml").read_text())["prices"]["republish"]


def test_a_private_clubs_job_prints_nothing_and_installs_what_it_needs(tmp_path, monkeypatch):
    program("git")
    origin = {"url": "https://example.org/league.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    monkeypatch.setattr(
        files, "distribution", lambda _: SimpleNamespace(read_text=lambda _: json.dumps(origin))
    )
    league.new("club", "c", url="me.github.io/c", source="yahoo", assets="SPY", market="XNYS")
    assert "--inbox inbox > /dev/null 2>&1" in (tmp_path / "c/.github/workflows/league.yml").read_text()
    wanted = "forward-league[markets,yahoo] @ git+https://example.org/league.git@abc\n"
    assert (tmp_path / "c/requirements.txt").read_text().endswith(wanted)


REFUSED = {
    "ecb has no price for UDS": {"assets": "USD,UDS"},
    "ISF.L trades in Europe/London, and not in America/New_York": {
        "source": "yahoo",
        "market": "XNYS",
        "assets": "SPY,ISF.L",
    },
    "control character": {"folder": "a\nb"},
    "stands twice": {"assets": "USD,usd"},
    "has passed": {"start": date(2027, 3, 2)},
    "takes a date": {"start": "2027-03-09T10:00"},
    "Say where your assets trade": {"source": "yahoo"},
    "the market of ecb is ECB": {"market": "XNYS"},
    "two different ones": {"source": ["ecb", "ECB"]},
    "plain address": {"url": "https://me:secret@example.org"},
    "will not do": {"season": 'a"\nprivate = true'},
    "daily prices": {"source": "yahoo", "market": "24/7", "every": "1h"},
    "1 to 100,000 rounds": {"rounds": 0},
    "a club runs on GitHub": {"kind": "club"},
    "no kind of league": {"kind": "clubs"},
}


@pytest.mark.parametrize("says", REFUSED)
def test_what_is_refused_leaves_nothing_behind(tmp_path, says):
    with pytest.raises(league.BadInput, match=says):
        league.new(**{"kind": "solo", "folder": "fx"} | FX | REFUSED[says])
    assert not list(tmp_path.iterdir())


def test_a_second_run_changes_nothing(tmp_path):
    league.new("solo", "fx", **FX)
    before = files_of(tmp_path)
    with pytest.raises(league.Refused, match="exists already"):
        league.new("contest", "fx", **FX)
    assert files_of(tmp_path) == before


def test_a_club_does_not_take_over_a_repository(tmp_path):
    (tmp_path / "fx/.git").mkdir(parents=True)
    with pytest.raises(league.Refused, match="git exists already"):
        league.new("club", "fx", **FX | {"url": "me.github.io/fx"})


@pytest.mark.parametrize(
    ("kind", "every", "rounds"),
    [("solo", "1mo", 12), ("solo", "7d", 52), ("solo", "1w7d", 26), ("contest", "5bd", 50)],
)
def test_a_season_lasts_a_year_whatever_its_rounds(kind, every, rounds):
    league.new(kind, "fx", **FX, every=every)
    assert len(rules_of("fx").rounds) == rounds


def test_a_solo_record_takes_no_other_entrant(tmp_path):
    league.new("solo", "fx", **FX)
    league.keygen("z.key", name="z")
    with pytest.raises(league.Refused, match="invit"):
        league.commit_strategy("fx", "fx/season.toml", key="z.key")


def test_a_missing_extra_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr("league.starter.api.find_spec", lambda _: None)
    with pytest.raises(league.Unavailable, match=r"\[crypto,drand,serve\]"):
        league.new("contest", "fx", **FX | {"source": "kraken"}, private=False)
    assert not list(tmp_path.iterdir())


def test_a_source_that_is_down_is_only_a_warning(outside):
    outside.sources[0].fault = "truncated"
    assert "could not be checked" in league.new("solo", "fx", **FX).warnings[0]


def test_a_draft_is_edited_and_then_opened(tmp_path):
    assert "league open fx fx/season.toml" in league.new("solo", "fx", **FX, draft=True).message
    file = tmp_path / "fx/season.toml"
    file.write_text(file.read_text().replace("fee_bps = 2", "fee_bps = 7"))
    league.open_season("fx", file)
    assert rules_of("fx").costs.fee_bps == "7"


def test_the_timers_line_runs_from_any_folder_name(tmp_path, monkeypatch, outside):
    monkeypatch.undo()  # The child has the real clock.
    outside.sources[0].fault = "truncated"  # Its prices may not reach the real date.
    folder = tmp_path / "my 100% $HOME's"
    league.new("solo", folder, **FX, draft=True)
    (folder / "private/settings.toml").unlink()
    line = (folder / "crontab").read_text().splitlines()[1].split(" ", 5)[5]
    assert not re.search(r"(?<!\\)%", line)  # Cron would end the command there.
    subprocess.run([program("sh"), "-c", line.replace(r"\%", "%")], check=True)
    assert "publish:" in (folder / "private/tick.log").read_text()


def test_a_terminal_is_asked_and_a_script_is_told_the_flag(cli, monkeypatch):
    ran = cli("new", "solo", "fx", "--url", "example.org/fx")
    assert (ran.status, "Say so with --source" in " ".join(ran.err.split())) == (2, True)
    answers = iter(["example.org/fx", "yahooo", "yahoo", "SPY, ISF.L", "nyse, ISF.L=XLON"])
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr("cli.new.prompt", lambda *_, **__: next(answers))
    assert cli("new", "solo", "fx").status == 0
    assert (rules_of("fx").assets, rules_of("fx").markets) == (("SPY", "ISF.L"), {"XNYS": (), "XLON": (1,)})
