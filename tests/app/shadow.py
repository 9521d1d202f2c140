"""Holds the TypeScript verifier to the Python one's answer, for any call of `league.verify` on a folder."""

import os
import time
from functools import partial, wraps
from pathlib import Path

import league as package
from league.config.paths import paths_of
from tests.app.nodes import own_files
from tests.app.same_cautions import same_cautions
from tests.app.same_timing import same_timing

python_verify = package.verify

_SHARED = ("log", "identity", "rules", "boards")
"""The checks that both make of every league, in the same way."""
_OTHER_YARDSTICK = ("prices", "source", "preset", "cash_rate", "tolerance", "season", "entry", "accept")


def shadowed(second):
    """In place of `league.verify`."""
    return wraps(python_verify)(partial(compare, second))


def compare(second, league, **options):
    """Gives Python's report."""
    before = _checkpoints(league)
    report = python_verify(league, **options)
    if "://" in str(league):
        return report  # Many hosts in tests count their requests, or misbehave only once.
    asked = {name for name, value in options.items() if not _is_blank(value)}
    kept = [path for name in ("since", "receipt") for path in paths_of(options.get(name) or ())]
    is_plain = all(path.is_file() for path in kept)
    given = {"now": int(time.time()), "id": options.get("league_id")}
    given["files"] = own_files(*paths_of(options.get("view_key") or ()), *(kept if is_plain else ()))
    if "timing" in report.details or report.checks["timing"] == "fail":
        policy = Path(options.get("policy") or "")
        given["policy"] = policy.read_text(encoding="utf-8") if policy.is_file() else None
    found = second(Path(league).absolute(), **{name: value for name, value in given.items() if value})
    if _checkpoints(league) != before:
        return report  # The two did not read the same log.
    assert "error" not in found, found
    for check in (*_SHARED, *(["history"] if is_plain else [])):
        if report.checks[check] == "fail" and report.says[check].endswith(report.failure.reason):
            assert found["checks"][check] == "fail", (report.failure, found)
            assert found["failure"]["index"] == report.failure.index, (report.failure, found)
            return report
    assert found["checks"]["history"] == (report.checks["history"] if is_plain else "unchecked"), found
    if not is_plain and report.checks["history"] == "fail":
        return report
    assert [found["checks"][check] for check in _SHARED] == [report.checks[check] for check in _SHARED], found
    for key in ("league_id", "origin", "size", "signatures", "rehearsal", "flagged"):
        assert found[key] == getattr(report, key)
    if not asked & set(_OTHER_YARDSTICK):
        same_cautions(report, found)
    if given.get("policy") and is_plain and not asked & {"season", "require"}:
        same_timing(report, found)
    return report


def _checkpoints(league):
    paths = (Path(league, folder, "checkpoint") for folder in ("", "public"))
    return [os.lstat(path).st_mtime_ns for path in paths if os.path.lexists(path)]


def _is_blank(value):
    return value is None or (isinstance(value, list | tuple) and not value)
