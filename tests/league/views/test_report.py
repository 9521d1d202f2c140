import json
import sys
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

import league
from league.tables.types import ReturnsTable
from league.views.figures import is_rounding_of, plain, show
from league.views.rows import Tracks

MARKUP = '</title><script>alert("x")</script>'


def scored(names, **options):
    draw = np.random.default_rng(3)
    field = {name: draw.normal(0.001, 0.01, 120) for name in names}
    return replace(league.score(field, periods_per_year=252, **options), tracks=Tracks(field, 252))


@pytest.mark.parametrize("names", [[MARKUP], [MARKUP, "b"]])
def test_names_stay_text_in_a_report_and_a_notebook(names):
    board = scored(names)
    for page in (board.to_html(), board._repr_html_()):
        assert "<script>alert" not in page
        assert "&lt;script&gt;alert" in page
        assert 'class="band"' in page


def test_a_report_is_written_where_it_is_asked_for(tmp_path):
    board = scored("ab")
    assert board.to_html(tmp_path / "new/report.html").encode() == (tmp_path / "new/report.html").read_bytes()
    with pytest.raises(league.BadInput, match="is a folder"):
        board.to_html(tmp_path)


def test_a_board_without_tracks_or_rows_still_has_a_report(world):
    assert "There are no entries." in world.board().to_html()
    page = replace(world.play("ada", "bob").board(), tracks=None).to_html()
    assert 'data-entry="bob"' in page
    assert 'class="band"' not in page


def test_a_report_has_the_diagnostics_that_were_asked_for():
    board = scored("abc", diagnostics=True)
    assert f"SPA p {board.diagnostics['field']['spa_p']:.3f}" in board.to_html()
    assert f"<td>{board.diagnostics['entries']['b']['volatility']:.1%}</td>" in board.to_html()
    assert "Diagnostics" not in scored("abc").to_html()


@pytest.mark.parametrize("preset", ["falsify", "sharpebench", "alpha-gate", "m6"])
def test_every_preset_has_a_report(preset):
    for board in (scored("a", preset=preset, diagnostics=True), scored("ab", preset=preset)):
        assert all(gate.reason in unescape(board.to_html()) for gate in board.rows[0].gates)


def test_a_notebook_shows_the_top_of_a_long_board():
    view = scored([f"s{number}" for number in range(60)])._repr_html_()
    assert (view.count("<tr data-entry"), "And 10 more rows" in view, "<script" in view) == (50, True, False)


def test_tracks_are_no_part_of_json_repr_or_equality():
    board = scored("ab")
    assert "tracks" not in json.loads(json.dumps(board.to_json()))
    assert "tracks=" not in repr(board)
    assert board == replace(board, tracks=None)


def test_a_table_gives_tracks_by_name():
    times = np.array(["1970-01-02", "1970-01-03"], dtype="datetime64[s]")
    tracks = Tracks.of_table(ReturnsTable(("a", "b"), times, np.array([[0.1, 0.2], [0.3, 0.4]])), 252)
    assert (tracks.times, tracks.returns["b"].tolist()) == ([86_400, 172_800], [0.2, 0.4])


def test_a_board_converts_to_a_data_frame(world):
    assert world.board().to_pandas().empty
    world.play("ada", "bob")
    league.rule(world.folder, disqualify="bob", reason="Two keys.")
    frame, ada = world.board().to_pandas(), world.board().row("ada")
    assert list(frame.index) == ["ada", "bob"]
    assert frame.position.tolist() == [1, pd.NA]
    assert (frame.sharpe["ada"], frame.gate_process["bob"]) == (ada.figures["sharpe"], "fail")


def test_without_pandas_the_error_says_how_to_get_it(monkeypatch):
    board = scored("a")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(league.Unavailable, match="pip install pandas"):
        board.to_pandas()


def test_a_notebook_says_that_gates_were_changed():
    view = scored("ab", gates={"deflation": 0.5})._repr_html_()
    assert "judged by the modified standard preset" in view
    assert "deflation has min_dsr 0.5, not 0.95" in view


def test_a_check_says_that_the_e_value_counts_no_trials_and_draws_the_band_for_those_given():
    returns = np.random.default_rng(3).normal(0, 0.01, 750)
    returns += 2.6 * returns.std() / 750**0.5 - returns.mean()
    alone, best = (league.check(returns, trials=trials, periods_per_year=252) for trials in (1, 200))
    for page in (best.to_html(), best._repr_html_()):
        assert "The e-value counts no trials. 20 would be strong" in page
        assert "the best of 200 needs 4,000." in page
    assert "It ends inside the band that luck alone would give the best of 200." in best.to_html()
    assert "It ends above the band that luck alone would give." in alone.to_html()
    assert [each.to_html().count('<path class="band"') for each in (alone, best)] == [1, 2]
    assert "20 is strong" not in best.to_html()


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.1234, "+12.3%"), (-1e-9, "0.0%"), (563.81, "+56,381%"), (2.5e6, "+2.5e+08%"), (-12.0, "-1,200%")],
)
def test_a_return_of_any_size_is_shown_as_a_percent(value, text):
    assert plain(value, "+.1%") == text
    assert is_rounding_of(show(value, "+.1%"), value)
