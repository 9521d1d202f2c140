import shutil

import league
from tests.docs.guides import Guide
from tests.services.authority import timestamp_authority
from tests.services.drand import chain_json, drand_relay
from tests.services.settings import log_key
from tests.services.witness import witness_double
from tests.world import World, deadline, season_file


def test_the_page_on_timing_works_as_written(tmp_path):
    with (
        witness_double(time=int(deadline(1).timestamp())) as witness,
        timestamp_authority() as authority,
        drand_relay(2**40) as drand,
    ):
        world = World(
            tmp_path, season=season_file(reveal={"seal": "drand", "chain": chain_json(drand.chain)})
        )
        world.folder = world.folder.rename(tmp_path / "fx")
        witness.register(log_key(world.folder))
        world.enter("ada")
        twin = shutil.copytree(world.folder, tmp_path / "twin")
        receipt = world.commit("ada", 1, receipt=tmp_path / "ada.tlog-proof").receipt_file
        league.withdraw(twin, key=world.key("ada"))
        league.verify(twin, receipt=receipt, proof=tmp_path / "fork.json")
        guide = Guide("docs/timing.md", tmp_path)
        places = {"WITNESS_KEY": witness.key, "WITNESS_URL": witness.url, "AUTHORITY_URL": authority.url}
        assert "1 cosignature and 1 timestamp" in guide.follow("Anchor the log", replace=places)
        assert "witnessed" in guide.follow("Judge timing", replace=places)
        assert "Checked" in guide.follow("Catch a fork")
        assert "proves a fork" in guide.follow("Check a proof")
        world.release(1)
        assert "Opened 1" in guide.follow("Timelock decisions", replace={"RELAY_URL": drand.url})
    assert not guide.unused
