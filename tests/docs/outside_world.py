"""All that a league from `league new` contacts, on loopback behind the real host names, and on one clock."""

import time
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from random import Random
from unittest.mock import patch
from urllib.parse import urlsplit

from league.starter.files import AUTHORITIES, RELAYS
from tests.services.authority import timestamp_authority
from tests.services.drand import drand_relay
from tests.services.internet import internet


def prices_on(assets, is_open, first=date(2026, 10, 1), days=240, seed=17):
    draw, prices = Random(seed), {}
    sessions = [day for n in range(days) if is_open(day := first + timedelta(days=n))]
    for asset in assets:
        level = 100.0
        prices[asset] = {day: (level := round(level * draw.uniform(0.98, 1.02), 4)) for day in sessions}
    return prices


class Outside:
    def __init__(self, net):
        self.net, self.sources = net, []
        self.authorities = [net.stack.enter_context(timestamp_authority(name)) for name in AUTHORITIES]
        for url, authority in zip(AUTHORITIES.values(), self.authorities, strict=True):
            net.route(urlsplit(url).hostname, authority.url)
        self.drand = net.stack.enter_context(drand_relay())
        for url in RELAYS[1:]:  # The first is down.
            net.route(urlsplit(url).hostname, self.drand.url)

    def at(self, moment):
        """Sets every service's clock, and gives the moment back."""
        now = int(datetime.fromisoformat(str(moment)).timestamp())
        for each in (*self.authorities, self.drand):
            each.time = now
        for each in self.sources:
            each.now = now
        return moment

    def call(self, moment, action, *arguments, **options):
        """In this process, for the days that a page does not show."""
        with patch.object(time, "time", datetime.fromisoformat(str(self.at(moment))).timestamp):
            return action(*arguments, **options)

    def policy(self, path):
        roots = "".join(f"#@ timestamp-roots file {each.root_file}\n" for each in self.authorities)
        path.write_text(f"{roots}quorum none\n")
        return path


@contextmanager
def outside_world():
    with internet() as net:
        yield Outside(net)
