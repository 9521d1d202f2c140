import json
import re
import subprocess
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date

import pytest

import league
from league.server.limits import Limits
from league.store.access import open_writer
from tests.docs.guides import Guide, check_shown
from tests.docs.outside_world import outside_world, prices_on
from tests.outside import ROOT, program
from tests.services.exchanges import exchange_double
from tests.services.server import until

PAGE = "docs/guide-server.md"


@contextmanager
def serving(guide, outside, at):
    """The guide's command, on a free port and with the clock set. It stands behind the guide's host."""
    block, shown, _ = (each for each in guide.blocks if each.heading == "Serve")
    guide.unused.discard(block)
    command = [program("bash"), "-c", f"exec {block.text.replace('8080', '0')}"]
    options = {
        "cwd": guide.folder,
        "env": guide.environment(outside.at(at)),
        "stdout": subprocess.PIPE,
        "text": True,
    }
    with subprocess.Popen(command, **options) as server:
        try:
            printed = server.stdout.readline() + server.stdout.readline()
            check_shown(shown.text.replace("8080", "..."), printed)
            outside.net.route("league.example.org", re.search(r"http://\S+", printed)[0])
            yield
        finally:
            server.terminate()
    assert server.returncode == 0


def is_anchored(folder):
    with open_writer(folder) as writer:
        return any(b"anchor-recorded" in raw for raw in writer.log.records(0, writer.log.head().size))


def test_the_server_guide_plays_a_round(tmp_path):
    guide, prices = Guide(PAGE, tmp_path), prices_on(("BTC/USD", "ETH/USD"), lambda _: True)
    entering, closed, ended = "2027-03-04T12:00Z", "2027-03-05T22:01Z", "2027-03-13T09:00Z"
    with outside_world() as outside:
        guide.quicknet = outside.drand.chain
        outside.sources += [
            exchange_double(outside.net, name, prices) for name in ("kraken", "coinbaseexchange")
        ]
        guide.follow("Start", at=outside.at("2027-03-01T12:00Z"))
        with serving(guide, outside, entering):
            guide.follow("Enter", at=entering)
        with serving(guide, outside, closed):
            until(lambda: is_anchored(tmp_path / "contest"))
        with serving(guide, outside, ended):
            guide.follow("After each round", at=ended)
        receipt = next((tmp_path / "ada.receipts").iterdir())
        verified = league.verify(
            tmp_path / "contest", policy=outside.policy(tmp_path / "policy"), receipt=receipt
        )
    assert (verified.ok, verified.checks["timing"]) == (True, "timestamped")
    moves = {asset: each[date(2027, 3, 12)] / each[date(2027, 3, 5)] - 1 for asset, each in prices.items()}
    gain = 0.5 * moves["BTC/USD"] + 0.25 * moves["ETH/USD"] - 0.75 * 0.0002
    assert league.board(tmp_path / "contest").row("ada").figures["total_return"] == pytest.approx(
        gain, abs=2e-5
    )
    assert not guide.unused


def test_the_reference_lists_each_limit():
    page = (ROOT / "docs/server.md").read_text("utf-8")
    assert [name for name in asdict(Limits()) if f"| `{name}` |" not in page] == []
    assert json.dumps(Limits().proxies) in page
