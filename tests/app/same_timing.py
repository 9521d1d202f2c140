"""Compares the two verifiers' answers about timing."""

import re

from league.verifier.timing.evidence import LEVELS

DOUBTS = (r"No quorum has cosigned this history since round \d+ of \S+ started", r"season \S+ is held-out")
CODE, AHEAD = "this dates the code itself", "ahead of the"


def same_timing(python, second):
    """`python` is what `league.verify` gave for a policy and no season, mirror or `require`."""
    level, says = second["checks"]["timing"], second["says"]["timing"]
    if any(second["checks"][check] == "fail" for check in ("log", "identity", "rules", "boards", "history")):
        assert level == "operator"  # It stops at the first failure.
        return
    if "fail" in (level, python.checks["timing"]):
        assert level == python.checks["timing"]
        return
    timing, told = python.details["timing"], python.says["timing"]
    clocks = [(each.code, list(each.records)) for each in python.contradictions if each.code == "clock"]
    found = [(each["code"], each["records"]) for each in second["contradictions"]]
    assert (CODE in says) == (CODE in told)
    if any(each.code == "clock" for each in python.missing):
        assert "still to come" in says
    if python.settlements:
        assert "does not show that a season is settled" in says
    trusts_tokens = "trusts no authority" not in told
    if "ML-DSA-44" in says or (trusts_tokens and "RFC 3161" in says):
        assert LEVELS.index(level) <= LEVELS.index(timing["level"]), says
        assert clocks or not found
        return
    assert (level, found) == (timing["level"], clocks), says
    assert AHEAD in says or AHEAD not in told
    for doubt in DOUBTS:
        assert re.findall(doubt, says) == re.findall(doubt, told)
    # The first sentence names the weakest round, and the record that was late.
    named = r"\d[\d,]* started|round \d+ of [^\s:]+|record \d+ had to|no round"
    assert re.findall(named, says.split(". ")[0]) == re.findall(named, told.split(". ")[0])
