"""Gives random leagues to both verifiers, and compares their answers.

    python -m tests.app.two_verifiers COUNT [FIRST_SEED]

Each statement that a league tries is put to both languages' `step`, with no key and with some viewing keys.
A signed board passes only if it has the very bytes that the verifier computes. The league is then published,
every other one with a refused record in it, and both verifiers read it from its folder.
"""

# ruff: noqa: T201

import random
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import format_exc
from typing import NamedTuple

from league.config.view_keys import HeldKey, write_view_key
from league.errors import LeagueError
from league.protocol.state import League
from league.protocol.step import check_contents, private_season_of, step
from ledger import codec, merkle
from ledger.checkpoint import sign_checkpoint
from ledger.records import check_link, check_record
from ledger.tiles import blob_path, format_bundle, tiles
from tests.app.nodes import SecondVerifier, node_peer
from tests.app.random_leagues import RandomLeague
from tests.app.shadow import compare
from tests.fuzz.stories import KEY, SIGNERS, Fold

AT_ONCE = 50


class Attempt(NamedTuple):
    raw: bytes
    answers: list[bool]
    """Whether it is valid, and whether it also passes for the reader who has some keys."""
    is_kept: bool


class Attempts(Fold):
    """Notes every record that was tried. The writer has every key."""

    def __init__(self):
        super().__init__()
        self.attempts, self.held = [], {}

    def give_keys(self, names, draw):
        self.keyed = self.archive.with_keys(dict.fromkeys(names, KEY))
        self.held = {name: KEY.up_to(draw.choice((1, 2, 3, 3))) for name in names if draw.random() < 0.7}
        self.reader = self.archive.with_keys(self.held)

    def seasons(self):
        return self.state.league.seasons if self.state.get(League) else ()

    def is_final(self, name):
        return self.archive.board(self.state.season(name)[0].board.digest).final

    def attempt(self, line, keep=True):
        """A line's `garble` changes its board, or else its body with the digests filled in."""
        kind, time, committed = line["kind"], max(line["time"], self.head.time), dict(self.committed)
        garble = line.get("garble", lambda value: value)
        try:
            body = self._filled(kind, line["body"], time)
            if kind == "board-published":
                body["board"] = self._keep(garble(codec.decode(self.blobs[body["board"]])))
            raw = self.record(line["signer"], kind, body if kind == "board-published" else garble(body), time)
        except (LeagueError, KeyError, TypeError):
            self.committed = committed
            return False  # It is too garbled to be made into a record.
        is_valid = self.passes(raw, None)
        is_kept = keep and is_valid and self.passes(raw, self.keyed)
        self.attempts.append(Attempt(raw, [is_valid, is_valid and self.passes(raw, self.reader)], is_kept))
        if is_kept:
            record = check_record(raw)
            self.values |= step(self.state, record, self.archive)
            self.head, self.id = check_link(self.head, record), self.state.league.id
            self.records.append(raw)
        else:
            self.committed = committed
        return is_kept

    def passes(self, raw, archive):
        try:
            record = check_record(raw)
            if archive is None:
                step(self.state, record, self.archive)
            elif archive.keys and private_season_of(self.state, record):
                check_contents(self.state, record, archive)
        except LeagueError:
            return False
        return True


def played(seed):
    player = RandomLeague(fold := Attempts(), seed)
    fold.give_keys([name for name, given in player.rules.items() if "round_keys" in given], player.draw)
    return player.play()


def publish(fold, records, folder):
    tree = merkle.Tree()
    for raw in records:
        tree.add(merkle.leaf_hash(raw))
    key = next(era.key for era in reversed(fold.state.league.keys) if era.since < len(records))
    signer = next(each for each in SIGNERS.values() if each.public == key)
    head = sign_checkpoint(fold.state.league.origin, tree.size, merkle.root(tree.hashes, tree.size), [signer])
    files = {"checkpoint": head.note.encode()}
    files |= {blob_path(digest): blob for digest, blob in fold.blobs.items() if digest in b"".join(records)}
    for tile in tiles(tree.size):
        files[tile.path] = b"".join(tree.hashes(tile.level, tile.start, tile.stop))
        files |= {} if tile.level else {tile.bundle_path: format_bundle(records[tile.start : tile.stop])}
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def published(lines, folder, last=None):
    """The `last` line is not put to Python's rules."""
    fold = Fold().play(lines)
    assert len(fold.records) == len(lines)
    if last:
        body = fold._filled(last["kind"], last["body"], last["time"])
        fold.records.append(fold.record(last["signer"], last["kind"], body, last["time"]))
    publish(fold, fold.records, folder)
    return folder


def check_published(fold, seed, second):
    records, refused = fold.records, [each.raw for each in fold.attempts if not all(each.answers)]
    if seed % 2 and refused:
        raw = random.Random(seed).choice(refused)
        records = [*records[: codec.decode(raw)["index"]], raw]
    with TemporaryDirectory() as scratch:
        publish(fold, records, public := Path(scratch, "public"))
        keys = []
        for name, key in fold.held.items():
            if name in fold.seasons() and fold.state.season(name)[0].record < len(records) - 1:
                write_view_key(HeldKey(path := Path(scratch, f"{name}.key"), fold.id, name, key))
                keys.append(path)
        return compare(second, public, view_key=keys).ok


def step_faults(folds, peer):
    given = [
        {
            "blobs": {digest.hex(): blob for digest, blob in fold.blobs.items()},
            "keys": [[name, key.through, key.secret] for name, key in fold.held.items()],
            "attempts": [[each.raw, each.is_kept] for each in fold.attempts],
        }
        for fold in folds.values()
    ]
    for (seed, fold), answers in zip(folds.items(), peer(given), strict=True):
        for attempt, refusals in zip(fold.attempts, answers, strict=True):
            if [refusal is None for refusal in refusals] != attempt.answers:
                yield f"seed {seed}: {refusals}, against {attempt.answers}, of {codec.decode(attempt.raw)}"
                break


def tally(fold):
    for each in fold.attempts:
        statement = codec.decode(each.raw)["statement"]
        kind, body = statement["kind"], statement["body"]
        yield kind, all(each.answers)
        if each.is_kept and kind == "ruling":
            yield body["ruling"]["act"], True
        elif each.is_kept and kind == "board-published":
            own = fold.state.season(body["season"])[1]
            yield f"{own.preset} {own.scorer}", True


def run(seeds, second, scratch):
    """Gives each disagreement, and how often each kind of event, ruling and board was taken and refused."""
    peer, faults, counts = node_peer("steps_peer.js", scratch), [], Counter()
    for at in range(0, len(seeds), AT_ONCE):
        folds = {seed: played(seed) for seed in seeds[at : at + AT_ONCE]}
        faults += step_faults(folds, peer)
        for seed, fold in folds.items():
            counts.update(tally(fold))
            try:
                counts["league", check_published(fold, seed, second)] += 1
            except Exception:
                faults.append(f"seed {seed}: {format_exc()}")
    return faults, counts


if __name__ == "__main__":
    count, first = (*map(int, sys.argv[1:]), 0)[:2]
    with TemporaryDirectory() as folder, closing(SecondVerifier(folder)) as verifier:
        wrong, done = run(range(first, first + count), verifier, folder)
    for name in sorted({name for name, _ in done}):
        print(f"{name:20} {done[name, True]:9,} taken {done[name, False]:9,} refused")
    print(*wrong, f"{len(wrong)} disagreements", sep="\n")
    sys.exit(bool(wrong))
