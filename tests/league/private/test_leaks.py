"""Nothing that is published or served depends on a weight or a price, but for the signed boards."""

import base64
import re
import struct
from datetime import timedelta
from decimal import Decimal

import cbor2
import httpx
import pytest

import league
from league.entrant.remote import wire
from league.protocol.boards import rounded
from league.protocol.decisions import pack
from league.protocol.state import Entry, Release, Season, Slot
from league.store.state_codec import format_key
from tests.hosts import add_settings, python
from tests.league.operator.test_holds import Feed, split
from tests.league.private.kit import Private, private_file, records_of
from tests.services.server import relay
from tests.world import World, after, before, files_of, made_up_prices, start

DENSE = {"AAA": 0.318271, "BBB": -0.271829, "CCC": 0.141593}
SPARSE = {"BBB": 0.5}
DAY = timedelta(days=1)
HASHES = re.compile(r'[0-9a-f]{12,}|[A-Za-z0-9+/]{43,}=*|"(\S+\.\w+|own_sum)": \d+')
"""In hex, in base64, and as the checksum of a page."""


def eventful(world, weights, prices):
    """With a replaced decision, a missed round, a correction, and a hold that its operator is told of."""
    world.prices = prices
    world.enter("ada", "bo")
    with league.serve(world.folder) as server, relay(server, keep_replies(replies := [])) as (link, _):
        for number in (1, 2, 3, 4):
            league.commit_decision(link, weights, key=world.key("ada"), round=number, at=before(1))
    world.commit("bo", 1, {"AAA": 0.125})
    world.commit("bo", 1, weights)
    world.release(2)
    league.publish(world.folder)
    day = start(1).date() + 3 * DAY
    prices["AAA"][day] = round(prices["AAA"][day] * 1.01, 4)
    league.correct(world.folder, prices, round=1, reason="A close was wrong.")
    league.publish(world.folder)
    add_settings(world, f"[notify]\ncommand = {python('pass')}")
    Feed(world).tick(after(3), change=split(start(4) - DAY))
    return replies


def keep_replies(replies):
    def trick(_, body, forward):
        replies.append(forward(body))
        return replies[-1]

    return trick


def served(world):
    """Every file, and the answer to a question about each record and each part of the state."""
    rounds = range(1, 5)
    keys = [(Season, "spring"), *((Release, "spring", number) for number in rounds)]
    for name in ("ada", "bo"):
        keys += [(Entry, "spring", name), *((Slot, "spring", name, number) for number in rounds)]
    questions = [{"key": format_key(key), "record": None} for key in keys]
    questions += [{"key": None, "record": index} for index in range(world.size)]
    with league.serve(world.folder) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        replies = [client.get(path.as_posix()) for path in files_of(world.public)]
        replies += [
            client.post(wire.STATE, content=wire.Question(since=0, at=None, **each).encode())
            for each in questions
        ]
    assert sum(each.is_success for each in replies) > len(questions)
    return [each.content for each in replies]


def spellings(text):
    """A number as the log, a page, an error or a program might write it."""
    number = Decimal(text).copy_abs()
    yield from (str(number).encode(), struct.pack("<d", float(number)), struct.pack(">d", float(number)))


def secrets_found(haystacks, prices, weights):
    closes = {str(price) for each in prices.values() for price in each.values() if len(str(price)) > 6}
    needles = {
        spelling: each for each in (*closes, *map(str, weights.values())) for spelling in spellings(each)
    }
    for weight in weights.values():
        needles[pack([round(weight * 10**12)])] = needles[f"{abs(weight):.2%}".encode()] = str(weight)
    everything = b"\n".join(haystacks)
    everything += b"".join(
        bytes.fromhex(each.decode()) for each in re.findall(b"(?:[0-9a-f]{2}){40,}", everything)
    )
    return {each for needle, each in needles.items() if needle in everything}


def test_no_price_or_weight_is_published_or_served(tmp_path):
    world = Private(tmp_path)
    replies = eventful(world, DENSE, made_up_prices(days=150))
    published = files_of(world.public)
    assert {"notes/held.json", "notes/notified.json"} <= {path.as_posix() for path in published}
    everything = [*published.values(), *replies, *served(world)]
    assert not secrets_found(everything, world.prices, DENSE)
    for number in range(1, 5):
        secret = world.secrets().up_to(number).secret
        forms = (secret, secret.hex().encode(), base64.b64encode(secret))
        assert not any(form in each for form in forms for each in everything)


def test_the_same_search_finds_them_in_a_public_season(tmp_path):
    world = World(tmp_path, season=private_file(private=False, reveal={"seal": "operator"}))
    eventful(world, DENSE, made_up_prices(days=150))
    found = secrets_found(files_of(world.public).values(), world.prices, DENSE)
    assert {*map(str, DENSE.values()), str(world.prices["CCC"][start(2).date()])} <= found


def masked(value):
    """Bytes are ciphertexts, hashes, keys and signatures. Their lengths are kept."""
    if isinstance(value, dict):
        return {key: masked(each) for key, each in value.items()}
    if isinstance(value, list):
        return [masked(each) for each in value]
    return len(value) if isinstance(value, bytes) else value


def outline(world):
    """All of `public/`, less what may differ."""
    records = records_of(world)
    boards = {each["statement"]["body"].get("board", b"").hex() for each in records}
    found = {"records": masked(records), "blobs": []}
    for path, data in sorted(files_of(world.public).items()):
        if path.parts[0] == "blobs":
            found["blobs"] += [] if path.name in boards else [repr(masked(cbor2.loads(data)))]
        elif path.parts[0] in ("tile", "checkpoint") or path.suffix in (".woff2", ".png"):
            found[path.as_posix()] = len(data)
        else:
            found[path.as_posix()] = HASHES.sub("#", data.decode())
    found["blobs"].sort()
    return found


def test_two_leagues_differ_only_in_ciphertexts_hashes_signatures_and_boards(tmp_path, monkeypatch):
    """Both are made to sign the same figures, so that every page must be the same too."""
    one, other = Private(tmp_path / "one"), Private(tmp_path / "two")
    cheap = {
        name: {
            day: round(price / 7, 1)
            for day, price in series.items()
            if (name, day) != ("CCC", start(1).date() + 4 * DAY)
        }
        for name, series in made_up_prices(seed=2, days=150).items()
    }
    signed = []
    with monkeypatch.context() as patch:
        patch.setattr("league.protocol.projection.rounded", lambda rows: kept(signed, rows))
        eventful(one, DENSE, made_up_prices(days=150))
    with monkeypatch.context() as patch:
        patch.setattr("league.protocol.projection.rounded", lambda _: signed.pop(0))
        eventful(other, SPARSE, cheap)
    assert not signed
    first, second = outline(one), outline(other)
    assert list(first) == list(second)
    for name in first:
        assert first[name] == second[name], name


def kept(signed, rows):
    signed.append(rounded(rows))
    return signed[-1]


@pytest.mark.parametrize("price", ["1", "123456.12345678901", "0.000012345678901234567"])
def test_the_size_of_a_release_tells_nothing_of_its_digits(private, price):
    private.release(1)
    true = private.hidden_prices(1)
    close = ((price,) * 3,) * len(true.prices.times)
    other = true.model_copy(update={"prices": true.prices.model_copy(update={"close": close})})
    assert len(other.encode()) < other.room == true.room
