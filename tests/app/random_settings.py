"""The market and the seasons' rules of a random league."""

import random

from scoring.rulebooks import RULEBOOKS
from tests.fuzz.stories import DAY, KEY, SALT, START, rules

PRESETS = [(version, preset) for version, book in RULEBOOKS.items() for preset in book.presets]
ASSETS = ("AAA", "BBB", "CCC")
CHAIN = {"hash": SALT, "public_key": bytes(96), "genesis": START - 100, "period": 7}


class RandomSetting:
    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.noise = self.pick(0, 0, 0.03)
        """The share of garbled statements that are kept, if they are valid."""
        self.length = self.pick(1, 2, 3, 3, 7, 15)
        """Of a round, in days."""
        self.market = self.make_market()
        presets = [PRESETS[seed % len(PRESETS)], self.pick(*PRESETS), self.pick(*PRESETS)]
        is_secretive = self.chance(0.4)
        self.rules = {}
        for place, (version, preset) in enumerate(presets[: self.pick(1, 2, 2, 3)]):
            first_day = place * 3 * self.length + self.pick(0, 0, 0, 0, 0, -1) * bool(place)
            self.rules["stu"[place]] = self.make_rules("stu"[place], version, preset, first_day, is_secretive)

    def pick(self, *options):
        return self.draw.choice(options)

    def chance(self, share):
        return self.draw.random() < share

    def make_market(self):
        """By day, a cell for each of five assets. A holiday has no row."""
        levels, holes, market = [100.0] * 5, self.pick(0, 0, 0.05, 0.3), {}
        halt = self.pick(None, self.draw.randrange(6 * self.length))
        for day in range(-self.pick(0, 3, 25), 13 * self.length + 9):
            levels = [level * (1.004 + self.draw.gauss(0, 0.02)) for level in levels]
            row = [None if self.chance(holes) else f"{level:.4f}1" for level in levels]
            row[0] = row[0] or "100"
            row[1] = None if halt is not None and day > halt else row[1]
            if not self.chance(0.12):
                market[START + day * DAY] = row
        return market

    def make_rules(self, name, version, preset, first_day, is_secretive):
        pick, chance = self.pick, self.chance
        lenient = {"gates": None} if preset != "standard" or chance(0.5) else {}
        given = rules(name=name, rules=version, preset=preset, assets=list(ASSETS), **lenient)
        starts = [START + (first_day + number * self.length) * DAY for number in range(4)]
        given["rounds"] = [self.round_from(start) for start in starts[:3]]
        given["reveal"] |= {"after": pick(0, 0, 0, DAY), "grace": pick(1, 2 * DAY, 9 * DAY)}
        given["reveal"] |= pick({"seal": "self"}, {"seal": "operator"}, {"seal": "drand", "chain": CHAIN})
        given["entries"] |= {"late": chance(0.3), "max": pick(2, 3, 9), "per_entrant": pick(1, 2)}
        given["code"] |= {
            "seeds": pick(1, 1, 2),
            "warmup": pick(0, 2),
            "every": pick(2, 9),
            "lag": pick(0, 1),
        }
        given["code"] |= {"windows": pick(1, 2, 5), "liquidate": chance(0.3)}
        if chance(0.6):
            given |= {"holding": pick("drift", "rebalance"), "fill": pick("close", "open")}
            given |= {"missed": pick("drift", "repeat", "flat"), "gaps": pick("wait", "carry")}
            given |= {"max_gap": pick(None, 0, 2), "cash_rate": pick("0", "0.04", "-0.5")}
            given |= {"benchmark": pick("equal", "none", ["0.5", "-1"])}
            given |= {"rank": pick(given["rank"], "log_e_value", "sharpe")}
            given["costs"] = {cost: pick("0", "2.5", "40") for cost in given["costs"]}
            given["mandate"] |= {"max_weight": pick(None, "0.25"), "max_drawdown": pick(None, "0.02")}
        if version == 2:
            given |= {"disputes": pick(1, 2 * DAY, 30 * DAY)}
            given["entries"]["kinds"] = pick("both", "both", "both", "sealed", "code")
            given["recovery"] = "none" if given["reveal"]["seal"] == "self" else "operator"
        if version == 2 and is_secretive:
            given["round_keys"] = [KEY.public_key(number) for number in (1, 2, 3)]
            given["entries"]["kinds"] = "sealed"
            given["reveal"] |= {"seal": "operator", "chain": None}
        elif chance(0.15):
            given |= {"kind": "held-out", "rounds": pick([], given["rounds"])}
            given["entries"] |= {"close": starts[0] - 7_200, "late": False}
        return given

    def round_from(self, start):
        return {"deadline": start - 3_600, "start": start, "end": start + self.length * DAY}

    def table(self, assets, start, end):
        """From the bar of `start` to the first at or after `end`."""
        last = min((time for time in self.market if time >= end), default=end)
        times = [time for time in self.market if start <= time <= last]
        close = [self.market[time][: len(assets)] for time in times]
        close[-1:] = [["99.5", *row[1:]] if self.chance(0.2) else row for row in close[-1:]]
        columns = {"open": [[cell and f"{cell}7" for cell in row] for row in close]}
        for name, cell in (("carry", "-0.001"), ("spread", "12"), ("volume", "0")):
            if self.chance(0.2):
                columns[name] = [[self.pick(cell, None) for _ in row] for row in close]
        before = [self.pick("98", None) for _ in assets]
        return {"assets": list(assets), "times": times, "close": close, "before": before, "columns": columns}
