"""A private season that is played as `World` plays a public one, and an operator who bends it."""

import os
from contextlib import contextmanager
from unittest.mock import patch

import cbor2

import league
from league.protocol import events
from league.protocol.boards import format_board
from league.protocol.projection import project
from league.protocol.view_keys import EncryptedPrices, RoundPrices
from league.store.access import open_writer
from league.store.writer import Writer
from ledger.hashing import blob_digest
from ledger.published import read_bundle
from ledger.sources import Folder
from ledger.tiles import level_tiles
from tests.forger import submit
from tests.world import World, season_file, start

PLANS = {"ada": {"AAA": 0.5, "BBB": -0.25}, "bo": {"BBB": 0.375, "CCC": 0.125}}


def private_file(rounds=4, **more):
    return season_file(rounds, **{"rules": 2, "private": True} | more)


def records_of(world):
    """As they are published."""
    bundles = (read_bundle(Folder(world.public), tile)[1] for tile in level_tiles(0, world.size, 0))
    return [cbor2.loads(raw) for bundle in bundles for raw in bundle]


class Private(World):
    def __init__(self, root, rounds=4, **season):
        root.mkdir(exist_ok=True)
        super().__init__(root, season=private_file(rounds, **season))
        self.rounds = rounds

    def decide(self, plans=PLANS):
        """Each enters, and holds her weights in every round."""
        self.enter(*plans)
        for number in range(1, self.rounds + 1):
            for name, weights in plans.items():
                self.commit(name, number, weights, at=None)
        return self

    def score(self, *numbers):
        """Each of these rounds is released and gets a board. Gives the last board's record."""
        for number in numbers:
            self.release(number)
            index = league.publish(self.folder).index
        return index

    def view_key(self, through, season="spring"):
        path = self.root / f"{season}-{through}.view"
        league.key_view(self.folder, through=through, out=path, season=season)
        return path

    def secrets(self, season="spring"):
        with open_writer(self.folder) as writer, writer.reading():
            return writer.season_key(season)

    def true_board(self, season="spring"):
        with open_writer(self.folder) as writer, writer.reading():
            log = writer.opened(season)
            return project(log.state, season, log.head.time, log.archive)

    def hidden_prices(self, number):
        released = list(league.log(self.folder, kind="data-revealed"))[number - 1]
        with open_writer(self.folder) as writer, writer.reading():
            return writer.opened("spring").archive.round_prices(bytes.fromhex(released.body["prices"]))

    def encrypted(self, number, hidden, kind=events.DataRevealed, **changes):
        """A release or a correction of any contents at all."""
        plain = hidden.encode() if isinstance(hidden, RoundPrices) else hidden
        return boxed(number, self.secrets().encrypt(number, plain, 4096), kind, **changes)

    def bend(self, event, blobs=(), at=None):
        """Record what only a key would show to be wrong. Gives its index."""
        with unchecked():
            submit(self, event, blobs=blobs, at=at)
        return self.size - 1


@contextmanager
def unchecked():
    """The operator's software holds its records to the public rules alone."""
    with patch.object(Writer, "check_more"):
        yield


def boxed(number, box=None, kind=events.DataRevealed, named=(), **changes):
    blob = EncryptedPrices(
        **{"season": "spring", "round": number, "box": box or os.urandom(64)} | dict(named)
    )
    fields = {"season": "spring", "first": number, "last": number, "prices": blob_digest(blob.encode())}
    more = {"salt": None, "side": None} if kind is events.DataRevealed else {"reason": "x"}
    return {"event": kind(**fields | more | changes), "blobs": [blob.encode()]}


def signing(board):
    blob = format_board(board)
    return {"event": events.BoardPublished(season=board.season, board=blob_digest(blob)), "blobs": [blob]}


def with_row(board, entry, **changes):
    return board._replace(
        rows=tuple(row._replace(**changes) if row.entry == entry else row for row in board.rows)
    )


def with_figure(board, entry, **figures):
    old = next(row.figures for row in board.rows if row.entry == entry)
    return with_row(board, entry, figures={**old, **figures})


def continued(world, **more):
    """After spring comes summer, of two rounds, in which ada continues her entry and cy is new."""
    schedule = {"start": start(6).date(), "every": "7d", "rounds": 2, "deadline": "2h"}
    league.open_season(world.folder, private_file(name="summer", schedule=schedule, **more))
    world.enter("ada", season="summer", continues="spring/ada")
    world.enter("cy", season="summer")
    for number in (1, 2):
        world.commit("ada", number, season="summer", at=None)
        world.commit("cy", number, PLANS["bo"], season="summer", at=None)
