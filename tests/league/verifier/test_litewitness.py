"""The real witness signs the real time, so this season is a rehearsal that is set in the future."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

import league
from tests.services.litewitness import litewitness
from tests.services.settings import log_key, trust, use_services
from tests.world import World, season_file

DAY = timedelta(days=1)


def test_litewitness_cosigns_a_season_through_a_rotation_and_refuses_a_fork(tmp_path):
    first = datetime.now(UTC).replace(hour=16, minute=0, second=0, microsecond=0) + 2 * DAY
    schedule = {"start": first.date(), "every": "1d", "rounds": 3, "deadline": "2h"}
    world = World(tmp_path, season=season_file(schedule=schedule))
    world.prices = {
        asset: {first.date() + day * DAY: 100 + day * step for day in range(4)}
        for step, asset in enumerate(world.prices, 1)
    }
    world.enter("ada", "bob")
    with litewitness() as witness:
        use_services(world.folder, [witness])
        for number in (1, 2, 3):
            world.commit("ada", number, at=first + (number - 2) * DAY)
            if number == 2:
                old = log_key(world.folder)
                league.key_rotate(world.folder)
            if number == 3:
                witness.add_key(log_key(world.folder))
                witness.remove_key(old)
                league.key_finish(world.folder)
                twin = shutil.copytree(world.folder, tmp_path / "twin")
            assert league.anchor(world.folder).details["cosignatures"] == 1
        world.release(3, at=first + 4 * DAY)
        world.reveal("ada")
        league.publish(world.folder)
        league.commit_decision(twin, {"CCC": 1}, key=world.key("bob"))
        world_size = league.anchor(world.folder).details["size"]
        for step in range(world_size):
            league.commit_decision(twin, {"CCC": step / 100}, key=world.key("bob"))
        with pytest.raises(league.Refused, match="another history"):
            league.anchor(twin)
        policy = trust(tmp_path / "policy", [witness])

    league.follow(world.public, tmp_path / "mirror")
    report = league.verify(tmp_path / "mirror", league_id=world.id, policy=policy, require="witnessed")
    assert report.ok
    assert [(each["level"], each["started"]) for each in report.details["timing"]["rounds"]] == [
        ("witnessed", True)
    ] * 3
    assert league.verify(twin, policy=policy).details["timing"]["rounds"][2]["level"] == "operator"
