"""The club's guide and workflow, with bare repositories as GitHub and a new folder for each run."""

import os
import re
import shutil
import subprocess
import time
from datetime import datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

import league
from league.config.markets import parse_market
from league.store.access import read_league
from league.store.parcel_file import SUFFIX
from ledger.note import NoteKey
from tests.docs.guides import Guide
from tests.docs.outside_world import outside_world, prices_on
from tests.outside import ROOT, program
from tests.services.ecb import ecb_double
from tests.services.loopback import serving, tool
from tests.services.witness import witness_double

WORKFLOW = ".github/workflows/league.yml"
ORIGIN = "example.github.io/club"
INBOX_WORKFLOW = ROOT / "docs/club-inbox-workflow.yml"
GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{name}": value
    for role in ("AUTHOR", "COMMITTER")
    for name, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
}


class Club:
    def __init__(self, root, outside):
        self.outside = outside
        self.root, self.guide = root, Guide("docs/guide-club.md", root)
        self.witness, self.now = None, "2027-03-01T09:00Z"
        self.host, self.runner, self.pages = root / "league.git", root / "runner", root / "pages/public"
        # Git takes the guide's addresses for these folders.
        places = {"club": self.host, "club-inbox": root / "inbox.git"}
        self.git = GIT | {"GIT_CONFIG_COUNT": "2"}
        for number, (name, place) in enumerate(places.items()):
            self.git[f"GIT_CONFIG_KEY_{number}"] = f"url.{place}.insteadOf"
            self.git[f"GIT_CONFIG_VALUE_{number}"] = f"https://github.com/example/{name}"
        self.sh(
            "git init --bare -b main league.git; git init --bare -b main inbox.git;"
            "git clone inbox.git members; cd members;"
            "git commit --allow-empty -m Start; git push origin HEAD:main"
        )

    def set_clock(self, at):
        self.now = self.outside.at(at) if at else self.now
        if self.witness:
            self.witness.time = int(datetime.fromisoformat(self.now).timestamp())

    def sh(self, script, env=None, **options):
        self.set_clock(options.get("at"))
        return self.guide.shell(script, env=self.git | (env or {}), **options)

    def follow(self, heading, at, guide=None):
        self.set_clock(at)
        return (guide or self.guide).follow(heading, at=at, env=self.git)

    def run_job(self, at, status=0, meanwhile=lambda: None):
        """The workflow's own shell steps, but for installing. Clones stand in for its checkouts."""
        shutil.rmtree(self.runner, ignore_errors=True)
        self.sh("git clone league.git runner; git clone inbox.git runner/inbox")
        given = {"${{ secrets.LEAGUE_KEY }}": (self.root / "club/private/operator.key").read_text().strip()}
        workflow = yaml.safe_load((self.runner / WORKFLOW).read_text())
        _, restore, tick = (step for step in workflow["jobs"]["tick"]["steps"] if "run" in step)
        secrets = {name: given[value] for name, value in restore["env"].items()}
        self.sh(restore["run"], secrets, cwd=self.runner, at=at)
        meanwhile()
        printed = self.sh(f"exec 2>&1\n{tick['run']}", cwd=self.runner, at=at, status=status)
        self.deploy()
        return printed

    def deploy(self):
        self.sh("rm -rf pages; git clone league.git pages")

    def answer(self, path, _):
        file = self.pages / path.removeprefix("/club/")
        return (200, file.read_bytes()) if file.is_file() else (404, b"")

    def others_send(self, count, at):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "time", datetime.fromisoformat(at).timestamp)
            for number in range(count):
                key, out = self.root / f"keys/m{number}.key", f"{self.root}/members/m{number}/"
                league.keygen(key, name=f"m{number}")
                league.commit_strategy(self.pages, self.root / "strategy.md", key=key, out=out)
                league.commit_decision(self.pages, {"JPY": (1 + number) / 100}, key=key, out=out)
        self.sh(
            "cd members; git pull origin main; git add .; git commit -m Parcels; git push origin HEAD:main"
        )


@pytest.fixture
def founded(tmp_path, monkeypatch):
    program("git")
    with outside_world() as outside:
        club = Club(tmp_path, outside)
        monkeypatch.setattr(
            BaseHTTPRequestHandler,
            "date_time_string",
            lambda _: format_datetime(datetime.fromisoformat(club.now), usegmt=True),
        )
        outside.sources.append(
            ecb_double(outside.net, prices_on(("USD", "JPY", "GBP", "CHF"), parse_market("ECB").is_open))
        )
        outside.net.route("example.github.io", outside.net.stack.enter_context(serving(club.answer)))
        club.follow("Start", "2027-03-01T09:00Z")
        yield club


@pytest.fixture
def club(founded):
    """With Ada's parcels in the inbox."""
    founded.deploy()
    founded.follow("Join", "2027-03-02T09:00Z")
    founded.follow("Decide", "2027-03-02T09:05Z")
    return founded


def test_sixty_members_play_a_round_through_a_failed_push_and_a_lost_race(club):
    club.others_send(59, "2027-03-02T09:10Z")
    with witness_double() as witness, read_league(club.pages) as first:
        club.witness = witness
        witness.register(NoteKey(ORIGIN, first.state.league.keys[-1].key))
        settings, line = (
            club.root / "club/settings.toml",
            f'witnesses = [{{ key = "{witness.key}", url = "{witness.url}" }}]',
        )
        settings.write_text(settings.read_text().replace("[anchor]", f"[anchor]\n{line}"))
        club.sh("cd club; git commit -am Witness; git push origin HEAD:main")

        hook = club.host / "hooks/pre-receive"
        hook.write_text("#!/bin/sh\nexit 1\n")
        hook.chmod(0o755)
        assert "Accepted" not in club.run_job("2027-03-02T10:17Z", status=3)
        hook.unlink()
        assert not (club.runner / "public/receipts").exists()
        assert witness.heads[ORIGIN][0] == 0

        def operator_gets_in_first():
            club.sh(
                "league rule club --add-asset CHF --reason Wanted",
                at="2027-03-02T11:17Z",
            )

        assert "never force or merge" in club.run_job("2027-03-02T11:17Z", 3, operator_gets_in_first)
        assert not (club.runner / "public/receipts").exists()
        assert (
            league.verify(club.pages, since=club.root / "club/public/checkpoint").size == first.head.size + 1
        )

        assert "Accepted 120 files and refused 0" in club.run_job("2027-03-02T12:17Z")
        shutil.copytree(club.pages / "receipts", club.root / "kept")
        head = club.sh("git -C league.git rev-parse main")
        club.run_job("2027-03-02T13:17Z")
        assert club.sh("git -C league.git rev-parse main") == head

        witness.requests.clear()
        club.run_job("2027-03-12T22:17Z")
        assert len(witness.requests) == 2  # The restore's question, and the anchor.
        assert witness.heads[ORIGIN][0] > 240
        assert club.follow("Check", "2027-03-13T08:00Z").count(": accepted: record") == 2
        reference = Guide("docs/club.md", club.root)
        assert "(operator)" in club.follow("Act as the operator", "2027-03-13T09:00Z", reference)
    board = league.board(club.pages)
    assert (board.through_round, len(board.rows)) == (1, 60)
    assert all(row.position and row.figures["total_return"] for row in board.rows)
    assert [row.figures["total_return"] for row in board] == sorted(
        (row.figures["total_return"] for row in board), reverse=True
    )
    league_id = (club.root / "club/link.txt").read_text().strip().partition("#id=")[2]
    assert league.verify(club.pages, league_id=league_id, receipt=club.root / "kept").ok
    assert not re.search(r"private|\.key|sqlite", club.sh("git -C league.git log --name-only --format="))
    assert not club.guide.unused | reference.unused


@pytest.mark.parametrize(("quiet_days", "commits"), [(29, 1), (31, 2)])
def test_a_quiet_repository_gets_a_commit_well_before_its_schedule_is_turned_off(
    founded, quiet_days, commits
):
    club, then = founded, {"GIT_COMMITTER_DATE": f"{int(time.time()) - quiet_days * 86_400} +0000"}
    club.sh(
        "cd members; echo 1 > file; git add .; git commit --amend -m Old;"
        "git push --force ../league.git HEAD:main",
        then,
    )
    _, step = yaml.safe_load((club.root / "club" / WORKFLOW).read_text())["jobs"]["alive"]["steps"]
    for _ in range(2):
        club.sh(f"rm -rf runner; git clone --depth 1 --sparse {club.host.as_uri()} runner")
        club.sh(step["run"], cwd=club.runner)
        assert int(club.sh("git -C league.git rev-list --count main")) == commits
    assert club.sh("git -C league.git ls-tree --name-only main") == "file\n"


def test_a_parcel_starts_a_run_that_takes_nothing_from_whoever_started_it(founded):
    workflow = founded.root / "club" / WORKFLOW
    league_job, bell = (yaml.safe_load(each.read_text()) for each in (workflow, INBOX_WORKFLOW))
    on = True  # What YAML makes of the key `on`.
    assert bell[on] == {"push": {"paths": [f"**{SUFFIX}"]}}
    assert [step["run"].split()[:3] for step in bell["jobs"]["ring"]["steps"]] == [["gh", "issue", "edit"]]
    assert set(league_job[on]) == {"schedule", "workflow_dispatch", "issues"}
    assert league_job[on]["issues"] == {"types": ["edited"]}
    assert not re.search(r"github\.(event|head_ref)|GITHUB_EVENT", workflow.read_text())
    steps = [step for job in league_job["jobs"].values() for step in job["steps"]]
    checkouts = [step["with"] for step in steps if "checkout" in step.get("uses", "")]
    assert all(each.get("ref") == "main" or each["path"] == "inbox" for each in checkouts)


def test_the_workflow_runs_one_at_a_time_and_passes_actionlint(founded):
    workflow = founded.root / "club" / WORKFLOW
    assert yaml.safe_load(workflow.read_text())["concurrency"] == {
        "group": "league",
        "cancel-in-progress": False,
    }
    linter = Path(shutil.which("actionlint") or tool("actionlint/bin/actionlint"))
    path = os.pathsep.join([str(linter.parent), os.environ["PATH"]])  # It uses a shellcheck that it finds.
    done = subprocess.run(
        [linter, workflow, INBOX_WORKFLOW], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert (done.returncode, done.stdout) == (0, "")
