"""A thief's false records reach an honest operator's store through `restore`, and harm no other season."""

import pytest

import league
from league.store.folder import FAULTS
from tests.forger import ruling
from tests.league.private.kit import boxed, signing, with_figure
from tests.world import after, season_file


def false_board(world):
    world.release(1, season="spring")
    return world.bend(**signing(with_figure(world.true_board(), "ada", total_return=10**9)))


def false_release(world):
    blank = world.true_board()
    index = world.bend(**boxed(1), at=after(1))
    world.bend(**signing(blank._replace(through_round=1)))
    return index


@pytest.mark.parametrize("forge", [false_board, false_release])
def test_a_restored_store_keeps_a_false_season_shut(private, tmp_path, forge):
    league.open_season(private.folder, season_file(name="open", rules=2))
    private.enter("cy", season="open")
    index = forge(private)
    private.bend(ruling(act="publish-key", through=1, secret=private.secrets().up_to(1).secret))
    restored = league.restore(private.public, private.folder / "private", new := tmp_path / "new")
    assert any(f"record {index}: " in each and "was stolen" in each for each in restored.warnings)

    league.publish(new, season="open")
    assert "claimed" in next((new / "public").rglob("ada.svg")).read_text()
    for place in (new, new / "public"):
        with pytest.raises(league.Refused, match=f"record {index}: "):
            league.board(place, season="spring")
        assert league.explain(place, "cy").season == "open"
        assert f"record {index}: " in league.export(place, csv=tmp_path / "tables").warnings[0]
    assert not league.export(new, csv=tmp_path / "tables", as_of=index - 1).warnings

    (new / FAULTS).write_text("[")
    with pytest.raises(league.BadInput, match="is damaged"):
        league.board(new, season="open")


def test_a_season_that_cannot_be_scored_fails_tick_until_it_is_cancelled(private):
    private.bend(**boxed(1), at=after(1))
    failed = league.tick(private.folder)
    assert not failed
    assert "season spring gets no board" in failed.error
    league.rule(private.folder, cancel=True, reason="A thief has spoilt it.")
    assert league.tick(private.folder)
