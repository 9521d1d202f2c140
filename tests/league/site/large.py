"""Small leagues that count as large, so that they have short pages."""

import league
from league.site import rounds, short
from tests.world import World, after, before, season_file

MARKUP = "<i>&#=+ x"


def as_if_large(patch):
    for name, value in {"FULL_RECORDS": 200, "FULL_ENTRIES": 2, "FULL_BOARDS": 1}.items():
        patch.setattr(short, name, value)


def in_blocks_of_three(patch):
    patch.setattr(rounds, "ROUNDS_PER_PAGE", 3)
    patch.setattr(rounds, "_AT_LEAST", 1)


def irregular(root):
    """Ten rounds. Assets change before round 4 and within rounds 7 to 9. Only ada reveals in time."""
    world = World(root, season=season_file(10, rules=2, reveal={"seal": "self"}))
    world.enter("ada", "hider", "late")
    world.prices |= {"DDD": world.prices["AAA"]}
    world.commit("hider", 1), world.commit("late", 1)
    world.commit("ada", 1), world.commit("ada", 1, {"BBB": 0.437, "CCC": -0.019})
    world.commit("ada", 3, {"AAA": -0.7})
    league.rule(world.folder, rename_asset=("BBB", MARKUP), reason="Renamed.", at=before(4))
    league.rule(world.folder, add_asset="DDD", reason="Listed.", at=before(4))
    world.commit("ada", 4, {MARKUP: 0.2, "DDD": -0.125})
    world.commit("ada", 7, {"CCC": 0.1})
    league.rule(world.folder, rename_asset=("CCC", "EEE"), reason="Renamed.", at=before(8))
    world.release(10)
    world.reveal("ada")
    league.publish(world.folder)
    world.reveal("late", at=after(30))
    league.publish(world.folder)
    return world
