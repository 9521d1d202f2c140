from league.showcase.field import ecb_prices
from tests.docs.guides import Guide
from tests.league.runner.kit import bubblewrap
from tests.outside import ROOT
from tests.services.ecb import ecb_double


def test_the_backtest_on_the_page_about_prices(net, tmp_path):
    bubblewrap()
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    days = ecb_prices()
    ecb_double(net, {asset: {day: days[day][asset] for day in days} for asset in ("USD", "JPY", "GBP")})
    assert "momentum" in Guide("docs/prices.md", tmp_path).follow("Download prices for research")
