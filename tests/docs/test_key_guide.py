import league
from tests.docs.guides import Guide
from tests.world import World


def test_the_page_on_keys_works_as_written(tmp_path):
    world, guide = World(tmp_path), Guide("docs/keys.md", tmp_path)
    world.enter("ada")
    world.key("bo")
    guide.shell("mv league fx; mkdir usb; mv fx/private/operator.next.key ada.next.key usb")
    assert "in force from record 4" in guide.follow("Rotating")
    assert "Invited bo" in guide.follow("Invited leagues")
    assert "league-holder:" in guide.follow("Proving that you hold a key")
    assert not guide.unused
    assert league.verify(tmp_path / "fx", league_id=world.id).ok
