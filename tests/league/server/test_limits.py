import pytest

import league
from league.server.limits import Allowance, Limited, read_limits
from tests.services.server import configure


def test_an_allowance_refills_by_the_time_that_it_names():
    now = [0.0]
    allowance = Allowance(6, "things", lambda: now[0])
    allowance.spend("ada", 6)
    allowance.spend("bo")
    with pytest.raises(Limited) as refusal:
        allowance.spend("ada", 2)
    assert refusal.value.retry_after == 20
    now[0] += 20
    allowance.spend("ada", 2)
    now[0] += 10**6
    allowance.spend("ada", 6)
    with pytest.raises(Limited):
        allowance.spend("ada")


@pytest.mark.parametrize(
    ("line", "reason"),
    [("key_statement = 1", "key_statements"), ("patience = 0", "1 or more"), ("proxies = ['x']", "line 2")],
)
def test_a_bad_setting_is_named(world, line, reason):
    configure(world.folder, f"[serve]\n{line}")
    with pytest.raises(league.BadInput, match=reason):
        read_limits(world.folder)
