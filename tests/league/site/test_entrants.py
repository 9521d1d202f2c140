"""An entrant's whole record, on one page."""

import re

import numpy as np
import pandas as pd
import pytest

import league
from league.site import paths
from league.site.pages import Pages
from league.site.track_record import Stretch, TrackRecord
from league.verifier.page_marks import read_marks
from league.views.figures import is_rounding_of, show
from tests.league.private.kit import Private
from tests.league.site.careers import WEIGHTS, careers
from tests.league.site.doubtful import afresh, site_of, text_of
from tests.league.verifier.assurance.real import drifting
from tests.world import World, after, before, season_file, start

DAY = 86_400


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return careers(tmp_path_factory.mktemp("careers"))


def page_of(world, name):
    return text_of(world, paths.entrant_page(name))


def html_of(world, name):
    return (world.public / paths.entrant_page(name)).read_text("utf-8")


def moves(world, *weeks):
    """Each asset's daily returns, over these spans of the calendar's weeks."""
    daily = pd.DataFrame(world.prices).pct_change()
    daily.index = pd.to_datetime(daily.index)
    spans = (daily[str(start(first).date()) : str(start(stop).date())][1:] for first, stop in weeks)
    return pd.concat(spans)


def tiles(returns, market):
    equity = pd.concat([pd.Series([1.0]), (1 + returns).cumprod()])
    return (
        f"Return {show(equity.iloc[-1] - 1, '+.1%')} Volatility {returns.std() * 252**0.5:.1%} "
        f"Beta {show(returns.cov(market) / market.var(), '.2f')} "
        f"Max DD {(1 - equity / equity.cummax()).max():.1%} Bars {len(returns)} "
    )


def test_a_chain_has_the_figures_and_the_months_that_pandas_finds(played):
    daily = moves(played, (1, 13), (30, 60))
    returns, page = sum(weight * daily[asset] for asset, weight in WEIGHTS.items()), page_of(played, "ada")
    assert tiles(returns, daily.mean(axis=1)) in page
    for year, own in (1 + returns).groupby(returns.index.year):
        gains = [*own.groupby(own.index.month).prod() - 1, own.prod() - 1]
        assert f"{year} {' '.join(show(each, '+.1%') for each in gains)} " in page
    headings = re.findall(r'data-heading="(\w+)"', html_of(played, "ada"))
    assert " ".join(headings[:13]) == "Jan Feb Mar Jul Aug Sep Oct Nov Dec Year Jan Feb Year"


def test_the_rounds_before_a_late_entry_and_after_a_withdrawal_do_not_dilute_its_risk(played):
    daily, page = moves(played, (5, 9)), page_of(played, "cy")
    assert tiles(daily["BBB"], daily.mean(axis=1)) in page
    assert "started at round 5. Entry cy in spring was withdrawn from round 9 on." in page


def test_the_cost_of_closing_after_a_withdrawal_is_counted(tmp_path):
    world = World(tmp_path, season=season_file(costs={"fee_bps": 300}))
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 1})
    league.withdraw(world.folder, key=world.key("ada"), at=before(2))
    world.release(4)
    world.reveal("ada")
    league.publish(world.folder)
    signed = league.board(world.folder).row("ada").figures["total_return"]
    assert re.search(f"Return {re.escape(show(signed, '+.1%'))} Volatility .* Bars 6 ", page_of(world, "ada"))


def test_every_entry_is_listed_with_its_signed_figures(played):
    page = page_of(played, "ada")
    assert "4 entries in 3 seasons: 3 skill not shown, 1 not scored yet." in page
    assert re.findall("<h2>(.* in .*)</h2>", html_of(played, "ada")) == [
        "ada in spring, continued to winter",
        "gamble in spring",
    ]
    boards = {str(b.record): b for b in (league.board(played.folder, season=s) for s in ("spring", "autumn"))}
    cells = read_marks(html_of(played, "ada").encode()).cells
    shown = [(cell, boards[cell.board].row(cell.entry).figures) for cell in cells]
    agree = [is_rounding_of(cell.text, figures[cell.name]) for cell, figures in shown if cell.name in figures]
    assert agree == [True] * 15
    assert page.count("Not signed 5 Jan 2024 to") == 2


def test_a_gap_and_a_season_with_no_score_are_named(played):
    page = page_of(played, "ada")
    assert f"Between spring and autumn there is a gap of {(start(30) - start(13)).days} days." in page
    assert "ada in winter not scored yet Entered in record" in page
    assert "No signed board scores ada in winter for rounds 1 to 4 yet." in page


def test_a_withheld_round_marks_its_part_of_the_curve(played):
    assert "Entry bob in spring is disqualified. It never revealed its decision for round 3." in page_of(
        played, "bob"
    )
    assert "The track of bob in spring is incomplete" in page_of(played, "bob")
    lines = re.findall(r'class="line (\w+)"[^>]*><title>(\w+)', html_of(played, "bob"))
    assert lines == [("unranked", "spring"), ("s1", "autumn")]


def test_an_entry_that_was_handed_over_stays_on_the_page_of_each_owner(played):
    for name, remark in (("dee", "now eve ’s"), ("eve", "taken over")):  # noqa: RUF001
        page = page_of(played, name)
        assert f"dee in autumn {remark}" in page
        assert "Entry dee was dee's for rounds 1 to 10." in page
        assert "whoever owned it" in page
        assert "ruling A ruling may have changed the result." in page
    assert "2 entries in 1 season" in page_of(played, "eve")


def test_a_board_before_any_prices_gives_no_position(world):
    world.enter("ada")
    league.publish(world.folder, at=start(1))
    assert "1 entry in 1 season: not scored yet." in page_of(world, "ada")
    assert "Position" not in page_of(world, "ada")


def test_a_display_name_stands_beside_the_signed_name_until_it_is_erased(world):
    world.play("ada", rounds=1)
    settings = world.folder / "private/settings.toml"
    settings.write_text('[site.names]\nada = "José <García>"\n', "utf-8")
    league.publish(world.folder)
    assert '<h1>ada <bdi class="called">“José &lt;García&gt;”</bdi></h1>' in html_of(world, "ada")
    settings.write_text("")
    league.publish(world.folder)
    assert "José" not in html_of(world, "ada")


def test_a_cancelled_season_says_so(world):
    world.play("ada", rounds=2)
    league.rule(world.folder, cancel=True, reason="No money.")
    league.publish(world.folder)
    assert "Season spring was cancelled, with 2 rounds played." in page_of(world, "ada")
    assert "No signed board scores" not in page_of(world, "ada")


def test_a_private_season_gives_only_its_claims_until_its_key_is_published(tmp_path):
    world = Private(tmp_path).decide()
    world.score(1, 2, 3, 4)
    for through in (None, 3):
        if through:
            league.rule(world.folder, publish_key=through, reason="In part.")
            league.publish(world.folder)
        assert "1 entry in 1 season: claimed as " in page_of(world, "ada")
        assert "That season is private, and its figures are only claimed." in page_of(world, "ada")
        assert not re.search('class="(chart|months|tiles)', html_of(world, "ada"))
    league.rule(world.folder, publish_key=4, reason="In full.")
    league.publish(world.folder)
    assert "claimed" not in page_of(world, "ada").lower()
    assert "Bars 20 " in page_of(world, "ada")


def test_returns_that_changed_since_their_board_are_not_drawn(world, tmp_path):
    world.play("ada", "bob", "cy")
    league.correct(world.folder, drifting(world.prices, 0.01), round=[1, 2, 3, 4], reason="Bad ticks.")
    page = afresh(world, tmp_path / "site")
    page = next(data for path, data in page.items() if path.as_posix() == paths.entrant_page("cy")).decode()
    assert "whose returns have changed in the log since its board was signed" in page
    assert 'class="chart' not in page


def test_a_page_is_made_again_only_when_it_could_differ(tmp_path, monkeypatch):
    world, made, make = World(tmp_path, season=season_file(entries={"late": True})), [], Pages.make
    world.play("ada", "bob", rounds=1)
    monkeypatch.setattr(
        Pages, "make", lambda *given, **values: made.append(given[1]) or make(*given, **values)
    )

    def remade():
        league.publish(world.folder)
        found = sorted({path for path in made if path.startswith("entrants/")})
        assert site_of(world.public).items() >= afresh(world, tmp_path / f"site{world.size}").items()
        made.clear()
        return found

    world.commit("ada", 3)
    assert remade() == []
    (world.public / paths.entrant_page("bob")).unlink()
    assert remade() == ["entrants/bob.html"]
    league.key_rotate(world.folder, key=world.key("ada"))
    assert remade() == ["entrants/ada.html"]
    world.release(2, at=after(2))
    assert remade() == ["entrants/ada.html", "entrants/bob.html"]


def stretch(returns, first=0, step=DAY, benchmark=None, year=365):
    times = first + step * np.arange(len(returns) + 1)
    return Stretch("s", times, np.array(returns), benchmark and np.array(benchmark), year, False)


def test_a_bar_that_closes_at_midnight_belongs_to_the_day_before():
    (year,) = TrackRecord([stretch([0.1, 0.2], first=30 * DAY)]).years
    assert (year.number, year.months[:3], year.whole) == (
        1970,
        pytest.approx([0.1, 0.2, None]),
        pytest.approx(0.32),
    )


def test_seasons_with_different_bars_a_year_each_count_at_their_own_rate():
    daily, weekly = stretch([0.01, -0.01] * 500, year=256), stretch([0.04, -0.04] * 500, 1000 * DAY, year=16)
    assert TrackRecord([daily, weekly]).volatility == pytest.approx(0.16, rel=1e-3)


def test_beta_needs_a_benchmark_that_moves_in_every_season():
    with_one = stretch([0.02, -0.04, 0.06], benchmark=[0.01, -0.02, 0.03])
    assert TrackRecord([with_one]).beta == pytest.approx(2)
    assert TrackRecord([with_one, stretch([0.01], 9 * DAY)]).beta is None
    assert TrackRecord([with_one._replace(benchmark=np.zeros(3))]).beta is None


def test_a_gap_is_drawn_flat_and_at_its_true_length():
    chart = TrackRecord([stretch([0.1]), stretch([-0.1], 3 * DAY)]).chart(1)
    gap, first, second = ([*map(int, re.findall(r"\d+", each.path))] for each in chart.shapes[1:])
    assert (first[::2], gap[::2], second[::2]) == ([0, 250], [250, 750], [750, 1000])
    assert first[3] == gap[1] == gap[3] == second[1]


@pytest.mark.parametrize("returns", [[0.0], [0.1, -1.0, 0.2], [1e9] * 90])
def test_extreme_records_have_figures_and_stay_inside_the_chart(returns):
    record = TrackRecord([stretch(returns), stretch([0.05], 400 * DAY)])
    assert record.years[-1].whole == pytest.approx(0.05)
    assert np.isfinite([record.total_return, record.volatility, record.max_drawdown]).all()
    for shape in record.chart(10).shapes:
        assert all(0 <= int(number) <= 1000 for number in re.findall(r"-?\d+", shape.path))
