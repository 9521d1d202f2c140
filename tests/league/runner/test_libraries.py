"""Pinned libraries, and a verifier that lacks a library."""

import io
import json
import os
import tarfile
from dataclasses import replace

import pytest

import league
from league.errors import Unavailable
from league.protocol.decisions import pack
from league.runner.libraries import NotInstalled, Wanted, with_libraries
from league.runner.sandbox import bubblewrap as wrapping
from league.runner.sandbox.bare import Bare
from league.runner.sandbox.container import Container
from league.runner.setups import setups_of
from league.store.access import read_league
from scoring.v1.inputs import WEIGHT_SCALE
from tests.league.runner.kit import agent, bubblewrap, bundle, run, strategy, table, walk, weights
from tests.league.runner.leagues import AFTER, FORWARD, HELD_OUT, forge, recorded, start, trace
from tests.league.runner.wheels import Index, serving

PRICES = table(walk())
USES_TINY = strategy("return [tiny.SIZE, 0, 0]", "import tiny")
QUARTER, HALF = (pack([WEIGHT_SCALE // parts, 0, 0]) for parts in (4, 2))


@pytest.fixture
def index(tmp_path, monkeypatch):
    """`tiny` gets its SIZE from `base`, which no test pins."""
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
    return bundle(source, league_toml=f"requires = {json.dumps(pins or ['tiny==1.0'])}")


def installing():
    return replace(bubblewrap(), install=True)


def verified(place, **options):
    league.publish(place)
    return league.verify(place / "public", rerun=True, **options)


@pytest.mark.parametrize("box", [installing, lambda: Bare(install=True)], ids=["bubblewrap", "bare"])
def test_a_program_gets_its_pins_in_place_of_the_hosts_libraries(index, box):
    source = strategy("assert not util.find_spec('numpy')\nreturn [tiny.SIZE, 0, 0]", "import tiny")
    outcome = run(pinning(f"from importlib import util\n{source}"), sandbox=box())
    assert (weights(outcome)[0], outcome.libraries) == ([0.25, 0, 0], ("base==1.0", "tiny==1.0"))


def test_a_backtest_installs_only_if_it_is_allowed_to(index):
    with pytest.raises(Unavailable, match=r"pins tiny==1\.0.*install=True"):
        league.backtest(pinning(), PRICES, unsandboxed=True, workers=1)
    result = league.backtest(pinning(), PRICES, unsandboxed=True, workers=1, install=True)
    assert list(result.weights.iloc[-1]) == [0.25, 0, 0]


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


def test_a_wheel_that_was_uploaded_after_the_commitment_is_not_taken(index):
    index.add("tiny", "1.0", "SIZE = 1", needs=["base"], build="2", uploaded="2024-01-01T00:00:00Z")
    late, timely = (with_libraries(installing(), Wanted(("tiny==1.0",), when)) for when in (None, 1.6e9))
    assert (late.libraries.folder / "tiny.py").read_text() == "SIZE = 1"
    assert (timely.libraries.folder / "tiny.py").read_text() == "from base import SIZE"


def test_a_real_league_installs_as_of_each_commitment(tmp_path):
    place, key = tmp_path / "league", tmp_path / "ada.key"
    league.init(place, origin="example.org/code")
    league.keygen(key, name="ada")
    schedule = FORWARD["schedule"] | {"start": "2099-01-02"}
    league.open_season(place, {"name": "s", "assets": ["AAA"], "close": "16:00 UTC", "schedule": schedule})
    number = league.commit_strategy(place, pinning(), key=key, entry="it", code=True).index
    with read_league(place) as log:
        assert setups_of(log, "s")["it"].before == log.record(number).time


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
    with pytest.raises(Unavailable, match=r"pins tiny==1\.0"):
        verified(place)
    assert verified(place, install=True).checks["rerun"] == "pass"


def test_a_later_release_of_a_dependency_changes_no_run_and_the_rerun_says_so(index, tmp_path):
    place = start(tmp_path, FORWARD, {"pins": pinning()}, rules=2)
    league.reveal_data(place, PRICES, at="2023-01-20T18:00:00Z")
    league.run(place, install=True)
    index.add("base", "2.0", "SIZE = 0.5")
    league.reveal_data(place, PRICES, at=AFTER)
    league.run(place, install=True)
    assert recorded(place, "pins") == [QUARTER] * 4
    report = verified(place, install=True)
    assert (report.ok, report.checks["rerun"]) == (True, "partial")
    assert any("base==1.0, which the operator chose" in each.says for each in report.missing)


@pytest.mark.parametrize("slipped", ["own==1.0", "tiny==2.0"])
def test_a_trace_cannot_add_a_library_or_overrule_a_pin(index, tmp_path, slipped):
    index.add("own", "1.0", "SIZE = 0.5")
    index.add("tiny", "2.0", "SIZE = 0.5")
    rival = pinning(strategy("return [tiny.SIZE, 0, 0]", "try: import own as tiny\nexcept: import tiny"))
    place = start(tmp_path, HELD_OUT, {"rival": rival}, PRICES)
    number = forge(place, "rival", weights=[HALF] * 24, trace=trace(reading=2, libraries=(slipped,)))
    assert verified(place, install=True).failure.index == number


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
        [f"tiny{number}==1" for number in range(65)],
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
    with pytest.raises(Unavailable, match="cover is not verified, because its code needs nonesuch"):
        verified(place)
    report = verified(place, entry="nobody")
    assert (report.ok, report.checks["rerun"]) == (False, "unchecked")
    number = forge(place, "own", weights=[HALF] * 24)
    assert verified(place).failure.index == number


def test_a_library_that_only_the_verifiers_own_prices_call_for_contradicts_nothing(tmp_path):
    source = strategy("if bar['close'][0] > 1000: import nonesuch\nreturn [0.5, 0, 0]")
    place = start(tmp_path, FORWARD, {"it": source})
    league.reveal_data(place, PRICES, at=AFTER)
    league.run(place)
    with pytest.raises(Unavailable, match="needs nonesuch"):
        verified(place, prices=replace(PRICES, close=PRICES.close * 128), close="16:00 UTC")


def test_a_failure_for_want_of_a_library_never_passes(tmp_path, monkeypatch, lose_libraries):
    place = start(tmp_path, HELD_OUT, {"rival": strategy("pass", "import numpy")}, PRICES)
    lose_libraries()
    league.run(place)
    report = verified(place)
    assert (report.ok, report.checks["rerun"]) == (True, "partial")
    assert "libraries" in [each.code for each in report.missing]
    monkeypatch.undo()
    assert 'for want of "numpy", but its code does not' in verified(place).failure.reason
