"""Holds the TypeScript verifier to the Python one's answer, for any call of `league.verify` on a folder."""

import time
from pathlib import Path

from league.config.paths import paths_of
from tests.app.nodes import own_files

_SHARED = ("log", "identity", "rules", "boards")
"""The checks that both make of every league, in the same way."""


def compare(verify, second, league, **options):
    """Gives Python's report."""
    now = int(time.time())
    report = verify(league, **options)
    if "://" in str(league):
        return report  # Many hosts in tests count their requests, or misbehave only once.
    given = {"now": now, "files": own_files(*paths_of(options.get("view_key") or ()))}
    found = second(
        Path(league).absolute(), **given | ({"id": options["league_id"]} if options.get("league_id") else {})
    )
    assert "error" not in found, found
    failed = next((check for check in _SHARED if is_first_failure(report, check)), None)
    if failed:
        assert (found["checks"][failed], found["failure"]["index"]) == ("fail", report.failure.index), found
        return report
    assert [found["checks"][check] for check in _SHARED] == [report.checks[check] for check in _SHARED], found
    for key in ("league_id", "origin", "size", "signatures", "rehearsal", "flagged"):
        assert found[key] == getattr(report, key)
    return report


def is_first_failure(report, check):
    return report.checks[check] == "fail" and report.says[check].endswith(report.failure.reason)
