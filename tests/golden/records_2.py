"""One more record for golden league 2: what rules 2 take and refuse."""

from datetime import timedelta

from league.config.season import read_season
from league.protocol import events
from league.store.access import open_writer
from ledger.codec import encode
from ledger.hashing import blob_digest
from tests.forger import HALF_IN_AAA, NONCE, SALT, committed, entry
from tests.golden.kit import later_season
from tests.league.private.kit import with_figure
from tests.world import ASSETS, after, start


def records(last):
    with open_writer(last.world.folder) as writer, writer.reading():
        keys = {name: writer.season_key(name) for name in ("fund", "sequel")}
    parts = (
        _rulings(last, keys),
        _entries(last),
        _releases(last),
        _private(last, keys["sequel"]),
        _boards(last),
    )
    return [vector for part in parts for vector in part]


def _seconds(moment):
    return int(moment.timestamp())


def _rulings(last, keys):
    def ruling(name, outcome, season, act, at=None, **fields):
        event = events.Ruling.parse(
            {"season": season, "ruling": {"act": act, **fields}, "reason": "A vector."}
        )
        return last.vector(name, outcome, last.record(event, at=at))

    def settling(name, outcome, season, at=None):
        return last.vector(name, outcome, last.record(events.SeasonSettled(season=season), at=at))

    def key(through, of=None):
        return {"act": "publish-key", "through": through, "secret": keys["fund"].up_to(of or through).secret}

    more = dict(
        zip(("deadline", "start", "end"), map(_seconds, (after(16), start(18), start(19))), strict=True)
    )
    settled, second = after(14) + timedelta(days=14), timedelta(seconds=1)
    return [
        ruling("an admission", "valid", "summer", "admit", entrant="fay"),
        ruling("a handover", "valid", "summer", "hand-over", entry="cy", to="di"),
        ruling("a longer grace", "valid", "summer", "extend-grace", until=_seconds(start(30))),
        ruling("a retirement with no price", "valid", "summer", "retire-asset", asset="AAA", price=None),
        ruling("a later key", "valid", "fund", **key(2)),
        ruling("a key of a settled season", "valid", "fund", at=settled, **key(2)),
        ruling(
            "a ruling a second before settling", "valid", "fund", "disqualify", settled - second, entry="bo"
        ),
        settling("a settlement on time", "valid", "fund", settled),
        settling("a settlement a second early", "rules", "fund", settled - second),
        settling("a second settlement", "rules", "spring"),
        settling("a settlement under rules 1", "rules", "old", start(30)),
        ruling("a ruling as a season settles", "rules", "fund", "disqualify", settled, entry="bo"),
        ruling("a last price in a settled season", "rules", "spring", "retire-asset", asset="EEE", price="1"),
        ruling("a retirement without the key price", "rules", "summer", "retire-asset", asset="AAA"),
        ruling("a last price under rules 1", "rules", "old", "retire-asset", asset="AAA", price="1"),
        ruling("an admission with no open round", "rules", "fund", "admit", entrant="fay"),
        ruling("a reinstatement of an entry that is in", "rules", "summer", "reinstate", entry="cy"),
        ruling("a grace that ends in the past", "rules", "summer", "extend-grace", until=_seconds(start(2))),
        ruling("a handover without recovery", "rules", "sequel", "hand-over", entry="ada", to="di"),
        ruling("a handover to a stranger", "rules", "summer", "hand-over", entry="cy", to="fay"),
        ruling("a key that does not fit", "rules", "fund", **key(2, of=1)),
        ruling("a key that is published already", "rules", "fund", **key(1)),
        ruling("a key of a public season", "rules", "summer", **key(1)),
        ruling(
            "a key of a round in play",
            "rules",
            "sequel",
            "publish-key",
            through=3,
            secret=keys["sequel"].secret,
        ),
        ruling("a further private round", "rules", "sequel", "amend-rounds", first=4, rounds=[more]),
    ]


def _entries(last):
    def entering(name, outcome, by, called=None, **changes):
        if continues := changes.get("continues"):
            changes["continues"] = events.EntryName(season=continues[0], entry=continues[1])
        return last.vector(name, outcome, last.record(entry(called or by, season="summer", **changes), by))

    def opening(name, outcome, without=None, **changes):
        rules = read_season(later_season("autumn", 20, rules=2)).to_map() | changes
        blob = encode({key: value for key, value in rules.items() if key != without})
        event = events.SeasonOpened(season="autumn", rules=blob_digest(blob))
        return last.vector(name, outcome, last.record(event), blob)

    return [
        entering("an entry that continues another", "valid", "bo", continues=("spring", "bo")),
        entering("code where only sealed entries may enter", "rules", "bo", decides="code"),
        entering("an entry with another entrant's name", "rules", "bo", "DI"),
        entering("a public successor of a private entry", "rules", "bo", continues=("fund", "bo")),
        entering("a successor of an entry that was handed over", "rules", "di", continues=("spring", "eve")),
        opening("a season", "valid"),
        opening("a season without disputes", "log", without="disputes"),
        opening("rules 2 with scorer 1", "log", scorer=1),
        opening("recovery of what is sealed to oneself", "log", recovery="operator"),
        opening("a private season that is sealed to oneself", "log", round_keys=[SALT, SALT]),
    ]


def _table(world, week):
    days = [start(week) + timedelta(days=day) for day in (0, 3, 7)]
    close = [[str(round(world.prices[asset][day.date()])) for asset in ASSETS] for day in days]
    return {"assets": ASSETS, "times": list(map(_seconds, days)), "close": close} | {
        "before": [None] * len(ASSETS),
        "columns": {},
    }


def _releases(last):
    def release(name, outcome, *items, has_key=True):
        prices, side = encode(_table(last.world, 16)), [encode({"items": items})] if items else []
        named = {"side": blob_digest(side[0]) if side else None} if has_key else {}
        event = events.DataRevealed(
            season="summer", first=1, last=1, prices=blob_digest(prices), salt=None, **named
        )
        return last.vector(name, outcome, last.record(event, at=after(16)), prices, *side)

    item = {"time": _seconds(start(17)), "asset": 2, "news": "News.", "fundamentals": {"pe": "-0.5"}}
    return [
        release("a release with side data", "valid", item | {"asset": None}, item | {"names": ["Cee"]}),
        release("a release without the key side", "rules", has_key=False),
        release("side data after the last bar", "rules", item | {"time": item["time"] + 1}),
        release("side data out of order", "log", item, item | {"time": 0}),
        release("side data on an asset too many", "rules", item | {"asset": 3}),
        release("side data with an empty list of names", "log", item | {"names": []}),
    ]


def _private(last, key):
    """A fault that only a key shows is in a correction of round 1, which the stored key opens."""

    def boxed(name, outcome, box, number=1, named=None, at=None, opened=None):
        blob = encode({"season": "sequel", "round": named or number, "box": box})
        about = {"season": "sequel", "first": number, "last": number, "prices": blob_digest(blob)}
        event = (
            events.DataCorrected(**about, reason="A vector.")
            if number == 1
            else events.DataRevealed(**about, salt=None, side=None)
        )
        return last.vector(name, outcome, last.record(event, at=at), blob, opened=opened)

    def box(number=1, **changes):
        hidden = {"prices": _table(last.world, 14 + number), "start": 0, "stale": [0] * 3, "retired": []}
        return key.encrypt(number, encode(hidden | changes), 64)

    def deciding(name, outcome, escrow):
        event = committed(last.world, "ada", 3, season="sequel", escrow=escrow)
        return last.vector(name, outcome, last.record(event, "ada"))

    reveal = events.DecisionRevealed(season="sequel", entry="ada", round=1, salt=SALT, decision=HALF_IN_AAA)
    return [
        deciding("a private decision, whatever its escrow holds", "valid", NONCE * 3 + bytes(8)),
        deciding("a private decision with a short escrow", "rules", bytes(79)),
        last.vector("a private reveal", "rules", last.record(reveal)),
        boxed("a private release", "valid", box(2), 2, at=start(17)),
        boxed(
            "a private release before its round ends", "rules", box(2), 2, at=start(17) - timedelta(seconds=1)
        ),
        boxed("a private correction", "valid", box()),
        boxed("a box that names another round", "rules", box(), named=2),
        boxed("a box of 40 bytes", "log", bytes(40)),
        boxed("a box under another round's key", "valid", box(2), opened="boards"),
        boxed("a box with a false start", "valid", box(start=1), opened="boards"),
        boxed("a box with a false count of gaps", "valid", box(stale=[0, 1, 0]), opened="boards"),
        boxed("a box that retires an asset", "valid", box(retired=[0]), opened="boards"),
    ]


def _boards(last):
    def moved(season, figure, by):
        board = last.board(season)
        (row,) = (each for each in board.rows if each.entry == "ada")
        return with_figure(board, "ada", **{figure: row.figures[figure] + by})

    return [
        last.publishing("a new board in a settled season", "boards", moved("spring", "total_return", 1)),
        last.publishing("a private figure that is not rounded", "boards", moved("fund", "total_return", 1)),
        last.publishing(
            "a false private figure", "valid", moved("fund", "total_return", 10**5), opened="boards"
        ),
        last.publishing(
            "false evidence that is carried", "valid", moved("sequel", "log_e_value", 10**5), opened="boards"
        ),
        last.publishing(
            "a private board that is final early", "boards", last.board("sequel")._replace(final=True)
        ),
    ]
