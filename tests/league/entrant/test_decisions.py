import pytest

import league
from tests.world import World, deadline, season_file


@pytest.mark.parametrize(("last", "held"), [("SUM", {"SUM": 0.5}), ("Total", {})])
def test_an_asset_of_the_season_is_never_taken_for_a_total(tmp_path, last, held):
    world = World(tmp_path, season=season_file(assets=["AAA", "BBB", "SUM"]))
    world.enter("ada")
    world.commit("ada", 1, {"AAA": 0.25, "BBB": 0.25, last: 0.5})
    world.reveal("ada", round=1, at=deadline(1))
    (line,) = league.log(world.folder, kind="decision-revealed")
    assert line.weights == {"AAA": 0.25, "BBB": 0.25} | held
