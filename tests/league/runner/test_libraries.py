"""Pinned libraries, and a verifier that lacks a library."""

import io
import json
import os
import sys
import tarfile
from dataclasses import replace
from datetime import datetime

import pytest
import uv

import league
from league.errors import Unavailable
from league.protocol.decisions import pack
from league.runner import libraries
from league.runner.libraries import NotInstalled, Wanted, with_libraries
from league.runner.sandbox import bubblewrap as wrapping
from league.runner.sandbox.bare import Bare
from league.runner.sandbox.container import Container
from league.store.access import read_league
from scoring.v1.inputs import WEIGHT_SCALE
from tests.league.runner.kit import ASSETS, agent, bubblewrap, bundle, run, strategy, table, walk, weights
from tests.league.runner.leagues import AFTER, FORWARD, HELD_OUT, forge, recorded, start, trace
from tests.league.runner.wheels import Index, serving

PRICES = table(walk())
USES_TINY = strategy("return [tiny.SIZE, 0, 0]", "import tiny")
PINS = ("base==1.0", "tiny==1.0")
QUARTER, HALF = (pack([WEIGHT_SCALE // parts, 0, 0]) for parts in (4, 2))


@pytest.fixture
def index(tmp_path, monkeypatch):
    """`tiny` gets its SIZE from `base`."""
    made = Index()
    made.add("tiny", "1.0", "from base import SIZE", needs=["base"])
    made.add("base", "1.0", "SIZE = 0.25")
    for name in [name for name in os.environ if name.startswith("UV_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with serving(made) as url:
        settings = {"UV_DEFAULT_INDEX": url, "UV_NO_CONFIG": "1", "UV_NO_CACHE": "1"}
        for name, value in {**settings, "LEAGUE_CACHE": str(tmp_path / "cache")}.items():
            monkeypatch.setenv(name, value)
        yield made


def pinning(source=USES_TINY, *pins):
    return bundle(source, league_toml=f"requires = {json.dumps(pins or PINS)}")


def installing():
    return replace(bubblewrap(), install=True)


def verified(place, **options):
    league.publish(place)
    return league.verify(place / "public", rerun=True, **options)


@pytest.mark.parametrize("box", [installing, lambda: Bare(install=True)], ids=["bubblewrap", "bare"])
def test_a_program_gets_its_pins_in_place_of_the_hosts_libraries(index, box):
    source = strategy("assert not util.find_spec('numpy')\nreturn [tiny.SIZE, 0, 0]", "import tiny")
    outcome = run(pinning(f"from importlib import util\n{source}"), sandbox=box())
    assert weights(outcome)[0] == [0.25, 0, 0]


def test_a_backtest_installs_only_if_it_is_allowed_to(index):
    with pytest.raises(Unavailable, match=r"pins base==1\.0.*install=True"):
        league.backtest(pinning(), PRICES, unsandboxed=True, workers=1)
    result = league.backtest(pinning(), PRICES, unsandboxed=True, workers=1, install=True)
    assert list(result.weights.iloc[-1]) == [0.25, 0, 0]


def test_a_backtest_gives_the_line_that_pins_every_dependency(index):
    with pytest.raises(league.BadInput, match="need base too") as refusal:
        league.backtest(pinning(USES_TINY, "Tiny==1"), PRICES, unsandboxed=True, workers=1, install=True)
    assert str(refusal.value).endswith('\nrequires = ["base==1.0", "tiny==1.0"]')


def test_an_entry_point_writes_nothing_outside_the_cache(index, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("mine")
    scripts = {
        "far-1.0.dist-info/entry_points.txt": f"[console_scripts]\n{'../' * 5}outside.txt = far:main\n"
    }
    index.add("far", "1.0", "def main(): pass", **scripts)
    with pytest.raises(NotInstalled, match=r"outside\.txt"):
        with_libraries(installing(), Wanted(("far==1.0",)))
    assert outside.read_text() == "mine"


def test_a_uv_that_is_old_or_half_installed_is_not_used(index, tmp_path, monkeypatch):
    monkeypatch.setattr(uv, "find_uv_bin", lambda: str(tmp_path / "uv"))
    with pytest.raises(NotInstalled, match="--force-reinstall uv"):
        with_libraries(installing(), Wanted(PINS))
    (tmp_path / "uv").write_text("#!/bin/sh\necho uv 0.11.14")
    (tmp_path / "uv").chmod(0o755)
    with pytest.raises(NotInstalled, match=r"needs uv 0\.11\.15 or newer.*This is uv 0\.11\.14"):
        with_libraries(installing(), Wanted(PINS))
    monkeypatch.setitem(sys.modules, "uv", None)
    with pytest.raises(NotInstalled, match=r"\[pins\]"):
        with_libraries(installing(), Wanted(PINS))


def test_the_wheel_that_is_installed_is_the_one_in_the_digest_whatever_uvs_settings_say(index, monkeypatch):
    build = libraries._build

    def swap_and_build(*arguments):
        index.add("base", "1.0", "SIZE = 1")
        build(*arguments)

    monkeypatch.setattr(libraries, "_build", swap_and_build)
    monkeypatch.setenv("UV_NO_VERIFY_HASHES", "1")
    with pytest.raises(NotInstalled, match="Hash mismatch"):
        with_libraries(installing(), Wanted(("base==1.0",)))


def test_pinned_libraries_are_read_only_and_the_hosts_are_out_of_sight(index):
    checks = "assert os.statvfs(tiny.__file__).f_flag & os.ST_RDONLY\n"
    checks += f"assert not os.path.exists({pytest.__file__!r})"
    assert run(pinning("import os, tiny\n" + agent(checks)), sandbox=installing()).reason == ""


def test_nothing_of_a_library_runs_outside_the_sandbox(index, tmp_path):
    touch = f"import os; open({str(tmp_path / 'ran')!r}, 'w')\n"
    index.add("hooks", "1.0", touch, hooks_pth=touch, sitecustomize_py=touch, compileall_py=touch)
    folder = with_libraries(installing(), Wanted(("hooks==1.0",))).libraries.folder
    assert (folder / "hooks.pth").read_text() == touch
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as source:
        (member := tarfile.TarInfo("built-1.0/setup.py")).size = len(touch)
        source.addfile(member, io.BytesIO(touch.encode()))
    index.files["built-1.0.tar.gz"] = content.getvalue(), "2020-01-01T00:00:00Z"
    with pytest.raises(NotInstalled, match="no usable wheels"):
        with_libraries(installing(), Wanted(("built==1.0",)))
    assert not (tmp_path / "ran").exists()
    assert list(folder.parent.iterdir()) == [folder]


def test_a_library_cannot_bring_in_a_file_by_its_address(index):
    address = os.environ["UV_DEFAULT_INDEX"].replace("simple", "files/base-1.0-py3-none-any.whl")
    index.add("linked", "1.0", needs=[f"base @ {address}"])
    with pytest.raises(NotInstalled, match="URL"):
        with_libraries(installing(), Wanted(("linked==1.0",)))


def test_a_pinned_backtrader_is_imported_only_once_it_is_confined(index):
    index.add("backtrader", "1.0", "import os\nraise SystemExit(f'{os.getpid() > 1} {os.getuid() > 0}')")
    outcome = run(pinning("import backtrader", "backtrader==1.0"), sandbox=installing())
    assert "(True True; exit status 1)" in outcome.reason


def test_a_real_league_takes_no_wheel_that_was_uploaded_after_the_commitment(index, tmp_path, monkeypatch):
    def set_clock(text):
        monkeypatch.setattr("time.time", datetime.fromisoformat(text).timestamp)

    index.add("tiny", "1.0", "SIZE = 0.5", build="2", uploaded="2023-06-01T00:00:01Z")
    place, key = tmp_path / "league", tmp_path / "ada.key"
    bubblewrap()
    set_clock(AFTER)
    league.init(place, origin="example.org/code")
    league.keygen(key, name="ada")
    season = {"name": "s", "assets": ASSETS, "close": "16:00 UTC", "code": {"warmup": 5}, **HELD_OUT}
    league.open_season(place, season | {"entries": {"close": "2023-06-01T01:00:00Z"}})
    league.commit_data(place, PRICES)
    league.commit_strategy(place, pinning(), key=key, entry="it", code=True)
    set_clock("2023-06-01T00:30:00Z")
    league.reveal_strategy(place, pinning(), key=key, entry="it")
    set_clock("2023-06-01T02:00:00Z")
    league.reveal_data(place)
    league.run(place, install=True)
    assert recorded(place, "it") == [QUARTER] * 24
    assert verified(place, install=True).checks["rerun"] == "pass"
    assert weights(run(pinning(), sandbox=installing()))[0] == [0.5, 0, 0]


def test_an_entry_waits_for_leave_to_install_and_loses_no_try(index, tmp_path):
    sources = {"pins": pinning(), "absent": pinning(USES_TINY, "tiny==9"), "plain": strategy("pass")}
    place = start(tmp_path, HELD_OUT, sources, PRICES)
    with pytest.raises(Unavailable, match=r"1 done\. The log has nothing yet for pins, absent.*install=True"):
        league.run(place)
    assert not (tmp_path / "cache").exists()
    (place / "private/settings.toml").write_text("[tick]\nrun = true\ninstall = true\n")
    assert "For absent, cannot install tiny==9" in league.tick(place, at=AFTER).error
    assert recorded(place, "pins") == [QUARTER] * 24
    with read_league(place) as log:
        assert log.state.entry("s", "absent").runs[0].host_faults == 0
    with pytest.raises(Unavailable, match=r"pins base==1\.0"):
        verified(place)
    assert verified(place, install=True).checks["rerun"] == "pass"


@pytest.mark.parametrize(
    ("source", "command"),
    [
        (pinning(), "league run --install"),
        (strategy("pass"), "league run"),
        (pinning(USES_TINY, "tiny>=1"), "league run"),
    ],
    ids=["pins", "no pins", "cannot start"],
)
def test_status_suggests_installing_only_for_code_that_waits_for_it(tmp_path, source, command):
    place = start(tmp_path, HELD_OUT, {"ada": source}, PRICES)
    for each in (place, place / "public"):
        assert [duty.command for duty in league.status(each).duties if duty.duty == "run"] == [command]


def test_an_install_holds_up_no_entry_that_pins_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    place = start(tmp_path, HELD_OUT, {"pins": pinning(), "plain": strategy("pass")}, PRICES)
    monkeypatch.setattr("league.runner.driver.with_libraries", interrupt)
    with pytest.raises(KeyboardInterrupt):
        league.run(place, install=True)
    assert len(recorded(place, "plain")) == 24


def test_an_entry_gets_exactly_its_pins_and_what_it_left_out_is_its_own_fault(index, tmp_path):
    index.add("base", "2.0", "SIZE = 0.5")
    index.yanked.add("base-1.0-py3-none-any.whl")
    place = start(tmp_path, HELD_OUT, {"all": pinning(), "some": pinning(USES_TINY, "tiny==1.0")}, PRICES)
    assert "No module named 'base'" in league.run(place, install=True).details["runs"][1]["reason"]
    assert recorded(place, "all") == [QUARTER] * 24
    assert (
        verified(place, install=True).says["rerun"] == "the code repeats every decision of 2 recorded runs."
    )


@pytest.mark.parametrize("source", [strategy("pass", "import numpy"), strategy("'numpy'")])
def test_what_the_host_lacks_excuses_no_record_of_an_entry_with_pins(index, tmp_path, source):
    place = start(tmp_path, HELD_OUT, {"own": pinning(source)}, PRICES)
    number = forge(place, "own", weights=[HALF] * 24, trace=trace(reading=2, sandbox="Python 3, numpy 2"))
    assert verified(place, install=True).failure.index == number


def test_a_deleted_build_fails_no_honest_operator_and_confirms_nothing(index, tmp_path):
    index.add("tiny", "1.0", "SIZE = 0.5", build="2")
    place = start(tmp_path, FORWARD, {"pins": pinning()})
    league.reveal_data(place, PRICES, at=AFTER)
    league.run(place, install=True)
    first = index.files.pop("tiny-1.0-py3-none-any.whl")
    assert verified(place, install=True).checks["rerun"] == "pass"
    index.files["tiny-1.0-py3-none-any.whl"] = first
    del index.files["tiny-1.0-2-py3-none-any.whl"]
    report = verified(place, install=True, prices=PRICES, close="16:00 UTC")
    assert (report.ok, report.checks["rerun"], report.details["reruns"]) == (True, "partial", 0)
    assert any("serves other files" in each.says for each in report.missing)


@pytest.mark.parametrize("is_forged", [False, True])
def test_a_false_record_never_passes_whatever_digest_it_gives(index, tmp_path, is_forged):
    place = start(tmp_path, HELD_OUT, {"rival": pinning()}, PRICES)
    wheels = "0" * 64 if is_forged else with_libraries(installing(), Wanted(PINS)).libraries.wheels
    forge(place, "rival", trace=trace("crash", reading=2, wheels=wheels), fault="entrant")
    report = verified(place, install=True)
    assert report.checks["rerun"] == ("partial" if is_forged else "fail")
    assert ("libraries" in [each.code for each in report.missing]) == is_forged


def test_libraries_that_one_season_lacks_do_not_stop_the_check_of_another(tmp_path):
    place = start(tmp_path, HELD_OUT, {"pins": pinning()}, PRICES)
    forge(place, "pins", weights=[QUARTER] * 24)
    schedule = FORWARD["schedule"] | {"start": "2024-01-12"}
    league.open_season(place, {"name": "t", "assets": ["AAA"], "close": "16:00 UTC", "schedule": schedule})
    report = verified(place, season="t")
    assert (report.checks["rerun"], "In season s, pins is not" in report.says["rerun"]) == ("partial", True)
    assert "libraries" not in [each.code for each in report.missing]
    with pytest.raises(Unavailable, match="pins is not verified"):
        verified(place, season="s")


def test_containers_and_clusters_say_that_they_take_no_pins(tmp_path):
    with pytest.raises(Unavailable, match="a container has only its image's"):
        run(pinning(), sandbox=Container("podman", "sha256:" + "0" * 64))
    with pytest.raises(league.BadInput, match="only on this machine"):
        league.run(tmp_path, install=True, scheduler="tcp://127.0.0.1:1")


@pytest.mark.parametrize(
    "pins",
    [
        *([each] for each in ("tiny", "tiny>=1", "tiny==1.*", "tiny[x]==1", "tiny==1.whl", "./tiny==1")),
        *(
            [each]
            for each in ("tiny @ file:///a", "--index-url=a==1", "tiny==1\n-e .", "tiny==1; a", "a==1\n")
        ),
        ["Tiny_Lib==1", "tiny-lib==2"],
        [f"tiny{number}==1" for number in range(257)],
    ],
)
def test_validate_takes_only_exact_pins(pins):
    assert league.validate(pinning(USES_TINY, *pins)).first_error.startswith("league.toml: requires")
    assert league.validate(pinning(USES_TINY, "Tiny_Lib == 1.0rc1.post2"))


def test_validate_sees_pins_that_cannot_work():
    assert "must pin Backtrader" in league.validate(pinning("import backtrader")).first_error
    script = bundle("echo", "agent.sh", league_toml='requires = ["tiny==1.0"]')
    assert "is for Python" in league.validate(script).first_error


@pytest.fixture
def lose_libraries(monkeypatch):
    def lose():
        monkeypatch.setattr(wrapping, "_packages", list)
        monkeypatch.setattr(wrapping, "_versions", lambda: "Python 3")
        monkeypatch.setattr(wrapping, "_isolation", lambda _, arguments=wrapping_arguments: arguments)

    bubblewrap()
    wrapping_arguments = wrapping._isolation(None)
    return lose


@pytest.mark.parametrize(
    "source",
    [
        strategy("return [0.5, 0, 0]", "import numpy"),
        strategy("1 / 0", "import numpy"),
        "import numpy\n" + agent("pass"),
        strategy("return [size, 0, 0]", "try: import numpy; size = 1\nexcept ImportError: size = 0"),
    ],
    ids=["decides", "fails", "agent", "falls-back"],
)
def test_a_verifier_that_lacks_a_library_is_told_what_to_install(tmp_path, cli, lose_libraries, source):
    place = start(tmp_path, HELD_OUT, {"it": source}, PRICES)
    league.run(place)
    lose_libraries()
    ran = cli("verify", place / "public", "--rerun")
    assert (ran.status, "`pip install numpy`" in " ".join(ran.err.split())) == (3, True)


def test_a_missing_library_hides_no_other_fault(tmp_path):
    late = strategy("if len(self.bars) > 9: import nonesuch\nreturn [0.25, 0, 0]")
    place = start(tmp_path, HELD_OUT, {"cover": "import nonesuch\n" + late, "own": late}, PRICES)
    forge(place, "cover", weights=[HALF] * 24)
    with pytest.raises(
        Unavailable, match=r"cover is not verified.*needs nonesuch.*If you trust that, install"
    ):
        verified(place)
    report = verified(place, entry="nobody")
    assert (report.ok, report.checks["rerun"]) == (False, "unchecked")
    number = forge(place, "own", weights=[HALF] * 24)
    assert verified(place).failure.index == number


def test_a_missing_library_hides_no_contradiction(tmp_path):
    sources = {"cover": strategy("pass", "import nonesuch"), "own": strategy("return [0.5, 0, 0]")}
    place = start(tmp_path, FORWARD, sources)
    league.reveal_data(place, PRICES, at=AFTER)
    forge(place, "cover", weights=[QUARTER] * 4)
    league.run(place)
    report = verified(place, prices=table(walk(seed=2)), close="16:00 UTC", strict=True)
    assert (report.assurance, report.checks["rerun"]) == ("contradicted", "unchecked")


def test_a_library_that_only_the_verifiers_own_prices_call_for_contradicts_nothing_unless_pinned(
    index, tmp_path
):
    source = strategy("if bar['close'][0] > 1000: import nonesuch\nreturn [0.5, 0, 0]")
    place = start(tmp_path, FORWARD, {"it": source, "pins": pinning(source)})
    league.reveal_data(place, PRICES, at=AFTER)
    league.run(place, install=True)
    own = {"prices": replace(PRICES, close=PRICES.close * 128), "close": "16:00 UTC", "install": True}
    with pytest.raises(Unavailable, match="it is not verified, because its code needs nonesuch"):
        verified(place, **own)
    league.rule(place, disqualify="it", reason="it needs nonesuch")
    assert verified(place, **own).assurance == "contradicted"


def test_no_words_of_an_entrant_hold_up_a_season(tmp_path):
    lacks = """raise ImportError(f"ModuleNotFoundError: No module named '{%s}'")"""
    dice = f"if bar['sequence'] > 9: {lacks % 1}\nreturn [os.urandom(1)[0] / 256, 0, 0]"
    sources = {
        "typo": strategy("pass", "import pandsa"),
        "fake": strategy(lacks % "name", "name = 'numpy'"),
        "varied": strategy(lacks % "os.urandom(9).hex()", "import os"),
        "dice": strategy(dice, "import os"),
    }
    place = start(tmp_path, HELD_OUT, sources, PRICES)
    league.run(place)
    report = verified(place)
    assert (report.checks["rerun"], 'for want of "pandsa"' in report.says["rerun"]) == ("pass", True)
    assert not {"libraries", "reading"} & {each.code for each in report.missing}


def test_a_failure_for_want_of_a_library_that_the_operator_had_never_passes(
    tmp_path, monkeypatch, lose_libraries
):
    place = start(tmp_path, HELD_OUT, {"rival": strategy("pass", "import numpy")}, PRICES)
    had, reason = trace("crash", sandbox="Python 3, numpy 2"), "ModuleNotFoundError: No module named 'numpy'"
    forge(place, "rival", trace=had, fault="entrant", reason=reason)
    lose_libraries()
    with pytest.raises(Unavailable, match="`pip install numpy`"):
        verified(place)
    monkeypatch.undo()
    assert 'for want of "numpy", but its code does not' in verified(place).failure.reason
