import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import league
from league.site.app import shipped_app
from league.store.access import read_league
from league.verifier import site_check
from league.views.figures import COLUMNS, is_rounding_of
from tests.league.site.hosting import hosted
from tests.world import World, season_file

BOARD, ENTRY = "seasons/spring/index.html", "seasons/spring/entries/ada.html"
BADGE, HOME = "seasons/spring/badges/ada.svg", "index.html"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A final board, and the site as it was before a ruling restated it."""
    world = World(tmp_path_factory.mktemp("played")).play("ada", "bob", "cy")
    shutil.copytree(world.public, world.root / "earlier")
    league.rule(world.folder, disqualify="cy", reason="Two keys.")
    league.publish(world.folder)
    return world


@pytest.fixture
def public(played, tmp_path):
    return shutil.copytree(played.public, tmp_path / "public")


def edit(file, pattern, replacement, count=1):
    text, found = re.subn(pattern, replacement, file.read_text("utf-8"), count=count)
    assert found
    file.write_text(text, "utf-8")


def cell(name):
    return rf'(data-entry="ada"[\s\S]*?data-cell="{name}"[^>]*>)[^<]*'


def refusal(public):
    report = league.verify(public)
    assert (report.ok, report.checks["site"], report.checks["boards"]) == (False, "fail", "pass")
    return report.failure.reason


def test_an_honest_site_passes(played):
    report = played.verify()
    assert (report.checks["site"], report.details["site"]) == (
        "pass",
        {"pages": 13, "behind": 0, "unread": 0, "app": "same" if shipped_app() else "absent"},
    )


def test_an_entrants_whole_record_is_held_to_the_signed_figures(public):
    edit(public / "entrants/ada.html", cell("total_return"), r"\g<1>+99.0%")
    assert 'entrants/ada.html: it shows "+99.0%" as the total_return of ada' in refusal(public)


@pytest.mark.parametrize(
    ("served", "shipped", "answer", "words"),
    [
        (b"ours", b"ours", "same", "app.html is the one that this release ships"),
        (b"ours ", b"ours", "different", "app.html is NOT the one that this release ships"),
        (b"ours", None, "unknown", "app.html was not compared"),
        (None, b"ours", "absent", "as it was signed"),
    ],
)
def test_the_app_is_compared_with_this_releases(public, monkeypatch, cli, served, shipped, answer, words):
    monkeypatch.setattr(site_check, "shipped_app", lambda: shipped)
    (public / "app.html").unlink(missing_ok=True)
    if served:
        (public / "app.html").write_bytes(served)
    assert league.verify(public).details["site"]["app"] == answer
    assert words in " ".join(cli("verify", public).out.split())


def test_older_boards_pages_are_counted_if_they_are_left_and_read_if_asked_for(public, monkeypatch):
    older, _ = sorted((public / "seasons/spring/boards").glob("[0-9]*.html"), key=lambda page: int(page.stem))
    edit(older, cell("sharpe"), r"\g<1>9.99")
    assert older.name in refusal(public)
    monkeypatch.setattr(site_check, "_EARLIER_ROWS", 3)
    report = league.verify(public)
    assert (report.ok, report.details["site"]["unread"]) == (True, 1)
    assert "--whole-site also reads the pages of 1 older board" in report.says["site"]
    assert older.name in league.verify(public, whole_site=True).failure.reason


@pytest.mark.parametrize(
    ("page", "name", "shown"),
    [
        *((page, "sharpe", "9.99") for page in (BOARD, ENTRY)),
        *((page, "verdict", "eligible") for page in (BOARD, ENTRY, BADGE, HOME)),
        *((page, "position", "7") for page in (BOARD, ENTRY, BADGE, HOME)),
        (BOARD, "total_return", "+80.0%"),
        (BOARD, "max_drawdown", "\N{EN DASH}"),
        (BOARD, "e_value", "21.00"),
        (BOARD, "dsr", "0"),
        (BOARD, "entry", "bob"),
        (ENTRY, "gate:deflation", "pass"),
        (ENTRY, "trials", "1"),
        (BADGE, "entries", "300"),
    ],
)
def test_a_changed_cell_is_named(public, page, name, shown):
    edit(public / page, cell(name), rf"\g<1>{shown}")
    assert refusal(public).startswith(f'{page}: it shows "{shown}" as the {name} of ada')


@pytest.mark.parametrize(
    ("page", "pattern", "replacement", "says"),
    [
        (BOARD, ">Final<", ">Provisional<", "as the stage of spring"),
        (BOARD, '<span[^>]*"rehearsal">Rehearsal</span>', "", "is a rehearsal"),
        (BOARD, '<tr data-entry="cy".*\n', "", "leaves out the .* of cy"),
        (BOARD, "(<tr data-entry.*\n)(<tr data-entry.*\n)", r"\2\1", "line 1 of its table"),
        (BOARD, "<tbody data-rows>", "<tbody data-rows><tr><td>1</td></tr>", "no entry's"),
        (BOARD, 'data-entry="cy"', 'data-entry="cy" hidden', "hides or restyles"),
        (BOARD, '(data-cell="sharpe">)([^<]*)', r"\1<i hidden>\2</i>", "hides or restyles"),
        (BOARD, '(data-cell="sharpe">)', r'\1<i data-cell="x">9</i>', "holds another cell"),
        (BOARD, ' data-cell="sharpe"', ' data-cell="x" data-cell="sharpe"', "leaves out the sharpe"),
        (BOARD, r' data-board="\d+"', "", "which one signed board"),
        (BOARD, r'data-board="\d+"', 'data-board="none"', "names no signed board"),
        (BOARD, r'data-board="\d+"', 'data-board="9999"', "signs none in this log"),
        (BOARD, "</tbody>", "<!-- </section> --><tr><td>1</td></tr></tbody>", "no entry's"),
        (BOARD, "</main>", '<b title="</section>" data-cell="entries">9</b></main>', "entries"),
        (BOARD, "</main>", '<b data-cell="entries" title="</section>">9</b></main>', "entries"),
        (BOARD, "</html>", '<b data-cell="entries">9', "entries"),
        (BOARD, "</main>", '<!--><b data-cell="entries">9</b>--></main>', "entries"),
        (BOARD, "</main>", '<noscript><b data-cell="entries">9</b></noscript></main>', "inside <noscript>"),
        (BOARD, "</tbody>", "<noscript><TR><td>1</td></tr></noscript></tbody>", "inside <noscript>"),
        (BOARD, "</tbody>", "<noscript/><tr><td>1</td></tr></noscript></tbody>", "<noscript/> with no end"),
        (BOARD, "<main", "<div>" * 200 + "<main", "nested"),
        (HOME, 'data-entry="ada"', 'data-entry="eve"', "eve, which is not on the board"),
    ],
)
def test_a_page_cannot_slip_past_the_check(public, page, pattern, replacement, says):
    edit(public / page, pattern, replacement)
    assert re.search(says, refusal(public))


def test_earlier_boards_are_checked_too(public):
    old, new = sorted((public / "seasons/spring/boards").glob("[0-9]*"))
    edit(old, cell("sharpe"), r"\g<1>9.99")
    assert old.name in refusal(public)
    shutil.copy(new, old)
    assert f"should show the board of record {old.stem}" in refusal(public)


def test_one_seasons_board_cannot_stand_for_anothers(played, tmp_path):
    folder = shutil.copytree(played.folder, tmp_path / "league")
    later = {"start": "2024-06-07", "every": "7d", "rounds": 4, "deadline": "2h"}
    league.open_season(folder, season_file(name="summer", schedule=later))
    league.publish(folder)
    shutil.copy(folder / "public" / BOARD, folder / "public" / BOARD.replace("spring", "summer"))
    assert "shows a board of season spring" in refusal(folder / "public")


def test_a_board_published_during_the_check_is_not_called_a_forgery(played, tmp_path):
    folder = shutil.copytree(played.folder, tmp_path / "league")
    with read_league(folder / "public") as replayed:
        league.rule(folder, disqualify="bob", reason="Two keys.")
        league.publish(folder)
        finding = site_check.check_site(replayed)
    assert (finding.status, "published again" in finding.says) == ("unchecked", True)


def test_one_entrys_badge_cannot_stand_for_anothers(public):
    shutil.copy(public / BADGE, public / BADGE.replace("ada", "cy"))
    assert "leaves out the entry of cy" in refusal(public)


def test_a_site_that_is_behind_passes_and_is_said_to_be(played, public):
    shutil.copytree(played.root / "earlier/seasons", public / "seasons", dirs_exist_ok=True)
    report = league.verify(public)
    assert (report.ok, report.details["site"]["behind"]) == (True, 7)
    assert "behind the log" in report.says["site"]


def test_no_site_is_unchecked(public):
    shutil.rmtree(public / "seasons")
    (public / HOME).unlink()
    report = league.verify(public)
    assert (report.ok, report.checks["site"]) == (True, "unchecked")


def test_another_design_passes(played, public):
    board = league.board(played.folder)
    lines = [
        f'<body data-board="{board.record}"><em data-cell="rehearsal">REHEARSAL</em><i data-cell="new">1</i>'
    ]
    for row in board.rows:
        cells = {name: "-" if value is None else f"{value:.4e}" for name, value in row.figures.items()}
        cells |= {"entry": row.entry, "position": row.position or "unranked", "verdict": row.verdict.upper()}
        spans = (f"<span data-cell={name}>\n<b>{text}</b><br></span>" for name, text in cells.items())
        lines.append(f"<p data-entry={row.entry}>{''.join(spans)}</p>")
    (public / BOARD).write_text("\n".join(lines))
    assert league.verify(public).checks["site"] == "pass"


def test_a_page_past_the_bound_is_refused(public, monkeypatch):
    monkeypatch.setattr(site_check, "_PAGE_BYTES", 50_000)
    edit(public / ENTRY, "</body>", " " * 100_000)
    assert "is larger than" in refusal(public)


def test_a_site_is_checked_at_a_url(public):
    with hosted(public.parent) as url:
        assert league.verify(f"{url}/public").checks["site"] == "pass"
        edit(public / BADGE, cell("verdict"), r"\g<1>eligible")
        assert BADGE in refusal(f"{url}/public")


def test_checking_imports_no_templates_and_no_numpy():
    code = "import sys, league.verifier.site_check; sys.exit(bool({'numpy', 'jinja2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@given(st.none() | st.floats(-1e10, 1e300) | st.floats(-3, 3), st.sampled_from(COLUMNS))
def test_what_is_shown_is_a_rounding_and_a_little_more_is_not(value, column):
    assert is_rounding_of(column.show(value), value)
    assert not is_rounding_of(column.show(value), 0.0 if value is None else value + 0.011 + abs(value) / 5)
