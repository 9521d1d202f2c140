"""A league of three seasons, with every kind of entry that an entrant's page has to describe."""

import league
from tests.world import World, after, before, made_up_prices, season_file, start

SEASONS = {"spring": (1, 12), "autumn": (30, 30), "winter": (62, 4)}
"""Each one's first week, and its number of rounds."""
WEIGHTS = {"AAA": 0.5, "BBB": -0.25}


def open_season(world, name, **more):
    week, rounds = SEASONS[name]
    schedule = {"start": start(week).date(), "every": "7d", "rounds": rounds, "deadline": "2h"}
    usual = {"rules": 2, "holding": "rebalance", "missed": "repeat", "entries": {"late": True}}
    league.open_season(world.folder, season_file(name=name, schedule=schedule, **usual | more))


def careers(root):
    """ada continues one entry through all three, and has a second in spring. bob withholds a round, cy
    enters late and withdraws, and dee's entry is handed to eve. Winter has no prices yet."""
    world = World(root, season=False)
    world.prices = made_up_prices(days=600)
    open_season(world, "spring")
    world.enter("ada", "bob")
    world.enter("ada", entry="gamble")
    for name in ("ada", "bob"):
        world.commit(name, 1, WEIGHTS, entry=name)
    world.commit("ada", 1, {"CCC": -1}, entry="gamble")
    world.commit("bob", 3, {"CCC": 1})
    world.enter("cy", at=before(5))
    world.commit("cy", 5, {"BBB": 1})
    league.withdraw(world.folder, key=world.key("cy"), at=before(9))
    world.release(12)
    for name in ("ada", "cy"):
        world.reveal(name)
    world.reveal("bob", round=1)
    league.publish(world.folder, at=after(14))

    open_season(world, "autumn", recovery="operator", reveal={"seal": "operator"})
    for name, continues in (("ada", "spring/ada"), ("bob", "spring/bob"), ("dee", None)):
        world.enter(name, season="autumn", continues=continues)
        world.commit(name, 1, WEIGHTS if name == "ada" else {"BBB": 0.5}, season="autumn", at=None)
    world.enter("eve", season="autumn")
    league.rule(world.folder, hand_over=("dee", "eve"), season="autumn", reason="A lost key.", at=before(40))
    world.release(59, season="autumn")
    league.tick(world.folder)
    open_season(world, "winter")
    world.enter("ada", season="winter", continues="autumn/ada")
    league.publish(world.folder)
    return world
