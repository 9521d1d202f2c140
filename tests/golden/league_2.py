"""The story of golden league 2. It ends with two seasons under way, one of them private."""

import json
import re
import shutil
from datetime import timedelta

import league
from tests.golden.kit import ROUNDS, foresight, later_season, record_trials
from tests.golden.records_2 import records
from tests.golden.values import values
from tests.world import ASSETS, after, before, deadline, season_file, start

DAY = timedelta(days=1)
CHALLENGE = "Pay account 1234, k3v9q"
SPRING = season_file(
    rules=2,
    aliases={"Acme": "AAA"},
    cash_rate="2%",
    disputes="2d",
    recovery="operator",
    board_every=5,
    entries={"kinds": "both", "max": 5},
    reveal={"seal": "operator", "grace": "2d"},
    costs={"fee_bps": 1, "spread_bps": 1, "impact_bps": 1, "borrow_bps": 50, "financing_bps": 25},
    mandate={"max_weight": 0.6, "max_drawdown": 0.5},
    code={"warmup": 5},
)
_READER = b'''class Strategy:
    """Leans against a high ratio, and holds more of what is in the news."""

    def __init__(self, symbols, seed):
        self.symbols, self.news, self.bars = symbols, 0, 0

    def on_bar(self, bar):
        self.bars += 1
        self.news += sum(len(text) for text in bar["news"][self.symbols[0]])
        ratio = max(bar["fundamentals"][each].get("pe", 0) for each in self.symbols)
        return [self.news / 1000, -ratio / 100, self.bars / 1000] + [0] * (len(self.symbols) - 3)
'''
_SIDE = [
    {"asset": "AAA", "names": ["Acme Anvils", "Wile E."]},
    {"time": "2023-12-01", "asset": "BBB", "fundamentals": {"pe": 12.5}},
    {"time": "2024-01-03T09:00:00Z", "asset": "AAA", "news": "Acme Anvils rose to 101.5 on 2024-01-02."},
    {"time": "2024-02-01", "news": "Rates stay as they are."},
    {"time": "2024-02-06", "asset": "BBB", "fundamentals": {"pe": 25}},
]


def enter(world, receipts):
    last_day = start(7).date() + 4 * DAY
    world.prices["DDD"] = {day: price for day, price in world.prices["DDD"].items() if day <= last_day}
    (world.root / "side.jsonl").write_text("".join(json.dumps(line) + "\n" for line in _SIDE))
    for name, manifest in (("reader", 'kind = "class"\n'), ("patient", "warmup = 30\n")):
        (world.root / name).mkdir()
        (world.root / name / "strategy.py").write_bytes(_READER)
        (world.root / name / "league.toml").write_text(manifest)
    league.keygen(world.root / "cy.key", name="cy", passphrase=True)
    world.enter("ada", "eve", receipt=receipts)
    world.enter("eve", entry="twin")
    league.commit_strategy(world.folder, world.root / "reader", key=world.key("bo"), code=True)
    record_trials(world, "ada")


def play(world, anchor, receipts):
    play_spring(world, anchor, receipts)
    settle_spring(world, anchor)
    open_later_seasons(world)
    play_held_out(world)
    play_later_seasons(world, receipts)
    thin_site(world.public)
    (world.root / "side.jsonl").unlink()
    for name in ("reader", "patient"):
        shutil.rmtree(world.root / name)


def vectors(last):
    return {"vectors.json": records(last), "values.json": values()}


def thin_site(public):
    """The site would be most of the fixture.

    This leaves a public and a private season, as `verify` reads them.
    """
    kept = r"index.html|entrants/ada.html|seasons/(spring|fund)/(index|entries/.*|badges/.*|boards/\d+)\.\w+"
    for path in public.rglob("*"):
        is_page = path.suffix in (".html", ".svg", ".css", ".js", ".ics")
        if is_page and not re.fullmatch(kept, path.relative_to(public).as_posix()):
            path.unlink()


def _rule(world, reason, season="spring", **act):
    league.rule(world.folder, reason=reason, season=season, **act)


def _release(world, number):
    league.reveal_data(world.folder, world.prices, side=world.root / "side.jsonl", at=after(number))


def play_spring(world, anchor, receipts):
    for number in range(1, ROUNDS + 1):
        weights = foresight(world, number)
        if number == ROUNDS:
            _rule(world, "It leaves the index.", retire_asset="CCC", at=before(number))
            del weights["CCC"]
        world.commit("ada", number, weights)
        if number == 1:
            world.commit("eve", 1, {"AAA": 0.6000005, "BBB": -0.4000003}, entry="eve", receipt=receipts)
            _rule(world, "Ten rounds, not four.", amend_rounds={"schedule": season_file(ROUNDS)["schedule"]})
        if number == 2:
            _rule(world, "It shares an owner with another entry.", disqualify="twin")
            _rule(world, "It was thought to be a copy.", disqualify="bo")
            _rule(world, "Her parcel was lost.", admit="cy")
            world.enter("cy", receipt=receipts)
            _rule(world, "Newly listed.", add_asset="DDD")
            world.commit("cy", 2, {"DDD": {"weight": 0.5, "forecast": [0.1, 0.2, 0.4, 0.2, 0.1]}})
        if number == 3:
            _rule(world, "It was no copy.", reinstate="bo")
            league.invite(world.folder, league.key_show(key=world.key("di")).details["card"])
            _rule(world, "Both of her keys are lost.", hand_over=("eve", "di"))
            world.commit("di", 3, {"AAA": -0.5})
            league.key_rotate(world.folder, key=world.key("di"), compromised_after=world.size - 2)
            world.commit("di", 3, {"CCC": 0.25})
        if number == 4:
            _rule(world, "It changed its name.", rename_asset=("DDD", "EEE"))
        if number == 9:
            league.withdraw(world.folder, key=world.key("cy"), receipt=receipts)
        anchor(deadline(number))
        if number == 6:
            _release(world, 5)
            league.reveal_strategy(world.folder, world.root / "reader", key=world.key("bo"))
            league.run(world.folder)
            league.tick(world.folder)


def settle_spring(world, anchor):
    _rule(world, "Delisted, and thought to be worthless.", retire_asset="EEE", last_price=0)
    _release(world, ROUNDS)
    _rule(world, "The host was down.", extend_grace=after(ROUNDS) + 3 * DAY)
    league.run(world.folder)
    league.tick(world.folder)
    _rule(world, "Holders were paid after all.", retire_asset="EEE", last_price="40.5")
    world.prices["BBB"][start(ROUNDS).date() + 3 * DAY] += 1
    league.correct(world.folder, world.prices, round=ROUNDS, reason="A close was wrong.")
    league.run(world.folder)
    league.publish(world.folder, at=after(ROUNDS) + 4 * DAY)
    anchor(after(ROUNDS) + 4 * DAY)
    league.publish(world.folder, at=after(ROUNDS) + 7 * DAY)
    anchor(after(ROUNDS) + 7 * DAY)


def open_later_seasons(world):
    """ada's evidence goes from spring through two private seasons, and cy's comes from rules 1."""
    for season in (
        later_season("dropped", 14, rules=2, market={"ECB": ["AAA", "BBB"], "24/7": ["CCC"]}),
        later_season("old", 13, 1),
        later_season("fund", 13, rules=2, private=True, costs={"fee_bps": 2}),
    ):
        league.open_season(world.folder, season)
    _rule(world, "Opened by mistake.", "dropped", cancel=True)
    world.enter("cy", season="old")
    world.commit("cy", 1, foresight(world, 13), season="old", at=None)
    world.enter("ada", season="fund", continues="spring/ada")
    world.enter("bo", season="fund")
    for number in (1, 2):
        world.commit("ada", number, foresight(world, 12 + number), season="fund", at=None)
    world.commit("bo", 1, season="fund", at=None)


def play_held_out(world):
    folder, about = world.folder, {"key": world.key("bo"), "season": "held"}
    code = {"every": 20, "warmup": 5, "history": 30, "mask": True}
    season = season_file(name="held", rules=2, kind="held-out", entries={"close": deadline(13)}, code=code)
    league.open_season(folder, {key: value for key, value in season.items() if key != "schedule"})
    prices = {asset: dict(list(world.prices[asset].items())[:100]) for asset in ASSETS}
    league.commit_data(folder, prices, side=world.root / "side.jsonl")
    league.commit_strategy(folder, world.root / "patient", **about)
    league.reveal_strategy(folder, world.root / "patient", at=deadline(13), **about)
    league.reveal_data(folder, season="held")
    league.run(folder, season="held")
    league.publish(folder, season="held")


def play_later_seasons(world, receipts):
    folder = world.folder
    league.reveal_data(folder, world.prices, season="old", at=after(13))
    world.reveal("cy", season="old")
    league.reveal_data(folder, world.prices, season="fund")
    for season in ("old", "fund"):
        league.publish(folder, season=season)
    league.key_rotate(folder)
    league.open_season(folder, later_season("sequel", 15, 3, rules=2, private=True))
    world.enter("ada", season="sequel", continues="fund/ada")
    world.commit("ada", 1, foresight(world, 15), season="sequel", at=None, receipt=receipts)
    world.commit("ada", 2, season="sequel", at=None)

    league.reveal_data(folder, world.prices, season="fund", at=after(14))
    world.prices["AAA"][start(14).date() + 4 * DAY] += 1
    league.publish(folder, season="fund")
    league.correct(folder, world.prices, round=2, season="fund", reason="A close was wrong.")
    _rule(world, "It may be read by now.", "fund", publish_key=1)
    league.publish(folder, season="fund")

    remedied = {"recovery": "operator", "reveal": {"seal": "operator"}, "entries": {"late": True}}
    league.open_season(folder, later_season("summer", 16, rules=2, **remedied))
    world.enter("ada", season="summer")
    world.enter("cy", season="summer", continues="old/cy")
    for name in ("ada", "cy"):
        world.commit(name, 1, season="summer", at=None)
    league.reveal_data(folder, world.prices, season="sequel", at=after(15))
    for season, through in (("sequel", 1), ("fund", 2)):
        league.key_view(folder, through=through, out=world.root / f"{season}.view.key", season=season)
    for season in ("sequel", "summer"):
        league.publish(folder, season=season)
    league.commit_decision(
        world.public,
        {"BBB": 1},
        key=world.key("ada"),
        season="sequel",
        round=3,
        at=before(17),
        out=world.root / "ada.parcel",
    )
    proof = league.key_show(folder, key=world.key("ada"), challenge=CHALLENGE).details["signed"]
    (world.root / "ada.holder").write_text(proof + "\n")
