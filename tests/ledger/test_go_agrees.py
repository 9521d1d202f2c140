"""Go's `sumdb/note` and `sumdb/tlog`, from Debian's golang-golang-x-mod-dev, accept what we publish."""

import os
import subprocess
from pathlib import Path

import league
from league.store.access import read_league
from ledger import merkle
from ledger.note import to_base64
from tests.outside import missing, program

GOPATH = Path("/usr/share/gocode")


def test_go_accepts_our_checkpoint_tiles_receipts_and_consistency_proofs(world, tmp_path):
    if not (GOPATH / "src/golang.org/x/mod/sumdb").is_dir():
        missing("Debian's golang-golang-x-mod-dev")
    checker, receipts = tmp_path / "check", f"{tmp_path}/receipts/"
    build = [program("go"), "build", "-o", checker, Path(__file__).parent / "go/check.go"]
    subprocess.run(build, env=os.environ | {"GO111MODULE": "off", "GOPATH": str(GOPATH)}, check=True)

    world.enter("ada", receipt=receipts)
    for number in (1, 2, 3):
        with league.batch(world.folder) as writer:
            for step in range(1, 95):
                league.commit_decision(writer, {"AAA": step / 100}, key=world.key("ada"), round=number)
        world.commit("ada", number, at=None, receipt=receipts)
    with read_league(world.public) as log:
        size = log.head.size
        proofs = [
            (old, merkle.root(log.hashes, old), *merkle.prove_consistency(log.hashes, old, size))
            for old in range(1, size)
        ]
    lines = "".join(f"{old} {' '.join(map(to_base64, hashes))}\n" for old, *hashes in proofs)

    key = league.key_show(world.folder).details["verifier_key"]
    done = subprocess.run(
        [checker, world.public, key, *Path(receipts).iterdir()], input=lines, capture_output=True, text=True
    )
    assert (done.stderr, done.stdout) == ("", "289 records, 4 receipts, 288 consistency proofs\n")
