"""The story of golden league 1, and its vectors."""

from datetime import timedelta

import league
from league.config.keys import read_keys
from league.protocol import events
from league.protocol.commitments import commit, decision_context
from ledger import codec
from ledger.hashing import ZERO
from ledger.keys import Signer
from ledger.records import Statement, format_record, sign
from tests.forger import HALF_IN_AAA, NONCE, SALT, signed
from tests.golden.kit import ROUNDS, foresight, later_season, record_trials
from tests.outside import ROOT
from tests.services.drand import chain_json, drand_relay
from tests.world import ASSETS, after, before, deadline, season_file, start

SPRING = season_file(costs={"fee_bps": 2})


def enter(world, receipts):
    league.keygen(world.root / "cy.key", name="cy", passphrase=True)
    league.invite(world.folder, league.key_show(key=world.key("bo")).details["card"])
    world.enter("ada", "bo", "cy", "di", "eve", receipt=receipts)
    record_trials(world, "ada")


def play(world, anchor, receipts):
    play_spring(world, anchor, receipts)
    play_held_out(world)
    with drand_relay(time=2**40) as drand:
        play_the_rest(world, drand)


def decide(world, number):
    """bo withholds, and cy overreaches."""
    world.commit("ada", number, foresight(world, number))
    if number < 4:
        world.commit("bo", number, {"BBB": {"weight": 0.5, "forecast": [0.1, 0.2, 0.4, 0.2, 0.1]}})
        world.commit("cy", number, {"CCC": number * 0.5}, force=True)
        world.commit("di", number, {"AAA": -0.25})


def play_spring(world, anchor, receipts):
    folder = world.folder
    for number in range(1, ROUNDS + 1):
        decide(world, number)
        if number == 1:
            world.commit("di", 1, {"AAA": -0.5}, receipt=receipts)
            league.rule(folder, amend_rounds=season_file(ROUNDS), reason="Ten rounds, not four.")
        if number == 3:
            league.key_rotate(folder, key=world.key("di"), compromised_after=world.size - 2)
            league.rule(folder, add_asset="DDD", reason="Newly listed.")
        if number == 4:
            league.withdraw(folder, key=world.key("di"), receipt=receipts)
            league.rule(folder, rename_asset=("DDD", "EEE"), reason="It changed its name.")
        if number == 6:
            league.rule(folder, retire_asset="EEE", reason="Delisted.")
        anchor(deadline(number))
        if number in (2, 4):
            world.release(number - 1)
            for name in ("ada", "cy", "di"):
                world.reveal(name)
            league.publish(folder)
    world.release(ROUNDS)
    for name in ("ada", "cy", "di"):
        world.reveal(name, receipt=receipts)
    league.reveal_strategy(folder, world.notes, key=world.key("ada"))
    league.publish(folder, at=after(ROUNDS) + timedelta(days=8))
    world.prices["CCC"][start(5).date() + timedelta(days=3)] += 1
    league.correct(folder, world.prices, round=5, reason="A close was wrong.")
    league.rule(folder, disqualify="eve", reason="It shares an owner with another entry.")
    league.publish(folder)
    anchor(after(ROUNDS) + timedelta(days=8))


def play_held_out(world):
    code, folder = ROOT / "fixtures/strategies/momentum.py", world.folder
    season = season_file(
        name="held", kind="held-out", entries={"close": deadline(13)}, code={"every": 10, "seeds": 2}
    )
    league.open_season(folder, {key: value for key, value in season.items() if key != "schedule"})
    league.commit_data(folder, {asset: dict(list(world.prices[asset].items())[:120]) for asset in ASSETS})
    league.commit_strategy(folder, code, key=world.key("bo"))
    league.reveal_strategy(folder, code, key=world.key("bo"), at=deadline(13))
    league.reveal_data(folder)
    league.run(folder)
    league.publish(folder)


def play_the_rest(world, drand):
    """Ends with summer under way, and a decision in it that only the stored keys can reveal."""
    folder, timelock = world.folder, {"seal": "drand", "chain": chain_json(drand.chain)}
    league.open_season(folder, later_season("contest", 14, 1, preset="m6", reveal=timelock))
    league.open_season(folder, later_season("dropped", 14))
    league.open_season(folder, later_season("summer", 16, reveal={"seal": "operator"}))
    world.enter("eve", season="contest")
    world.commit("eve", 1, season="contest", at=before(14))
    league.rule(folder, cancel=True, season="dropped", reason="Opened by mistake.")
    league.reveal_data(folder, world.prices, season="contest", at=after(14))
    league.reveal_timelocked(folder, relay=drand.url)
    world.enter("ada", continues="spring/ada")
    world.enter("cy")
    for name in ("ada", "cy"):
        world.commit(name, 1, at=before(16))
    league.key_rotate(folder)
    league.publish(folder)


def vectors(last):
    world, head, operator, vector, record = last.world, last.head, last.operator, last.vector, last.record
    board = last.board("spring")
    retired = Signer(read_keys(world.folder / "private/operator.key").previous)

    def edited(change):
        value = codec.decode(good)
        change(value)
        return codec.encode(value)

    def publishing(name, rows):
        return last.publishing(name, "boards", board._replace(rows=rows))

    about = {"season": "summer", "entry": "ada"}
    context = decision_context(bytes.fromhex(world.id), "summer", "ada", 2, 1, NONCE)
    sealed = {"commitment": commit(context, SALT, HALF_IN_AAA), "nonce": NONCE, "sealed": b"", "escrow": b"x"}
    decision = events.DecisionCommitted(**about, **sealed, round=2, revision=1)
    reveal = events.DecisionRevealed(**about, round=1, salt=SALT, decision=HALF_IN_AAA)
    ruling = events.Ruling(season="summer", ruling=events.Cancel(act="cancel"), reason="A vector.")
    unknown = Statement(**signed(world, ruling).statement.model_dump() | {"kind": "prize-paid"})
    good, first, second = record(decision, "ada"), *board.rows[:2]
    records = [
        vector("a decision in time", "valid", good),
        vector("a ruling", "valid", record(ruling)),
        vector("a trailing byte", "log", good + b"\0"),
        vector("a float", "log", edited(lambda value: value.update(time=float(head.time)))),
        vector("a key too many", "log", edited(lambda value: value.update(note=""))),
        vector("a forged signature", "log", edited(lambda value: value["statement"]["body"].update(round=1))),
        vector("a broken chain", "log", record(decision, "ada", place=head._replace(hash=ZERO))),
        vector("a wrong index", "log", record(decision, "ada", place=head._replace(size=0))),
        vector("time running back", "log", record(decision, "ada", at=deadline(1))),
        vector("a ruling signed for another place", "log", record(ruling, after=ZERO)),
        vector("an unknown kind", "log", format_record(sign(unknown, operator), head, head.time)),
        vector("a missing blob", "log", record(events.BoardPublished(season="spring", board=ZERO))),
        vector("a checkpoint by the retired key alone", "log", good, signer=retired, blame=False),
        vector("a decision at its deadline", "rules", record(decision, "ada", at=deadline(17))),
        vector("a decision for a rival", "rules", record(decision, "bo")),
        vector("a decision for another league", "rules", record(decision, "ada", league=ZERO)),
        vector("a reveal that does not match", "rules", record(reveal, at=after(16))),
        vector("a ruling by the retired key", "rules", record(ruling, retired)),
        vector("a ruling by an entrant", "rules", record(ruling, "ada")),
        publishing("a dropped entry", board.rows[:-1]),
        publishing(
            "a wrong position", (second._replace(position=1), first._replace(position=2), *board.rows[2:])
        ),
    ]
    return {"vectors.json": records}
