"""Holds the TypeScript verifier to the cautions of the Python one."""

from collections import Counter

LISTED = 50
"""Of one code. The TypeScript verifier gives the rest as one."""


def same_cautions(python_report, second_report):
    """Both had the same clock and keys. Python had no prices, and judged the whole league by its defaults."""
    if "fail" in map(second_report["checks"].get, ("log", "identity", "rules", "boards", "history")):
        assert not python_report.ok, "only the TypeScript verifier stopped before the cautions"
        return
    wanted = [(each.code, each.season, each.entries, each.records) for each in python_report.cautions]
    found = [
        (each["code"], each["season"], tuple(each["entries"]), tuple(each["records"]))
        for each in second_report["cautions"]
    ]
    lacking, extra = Counter(wanted) - Counter(found), Counter(found) - Counter(wanted)
    for code, count in Counter(code for code, *_ in wanted).items():
        if count > LISTED and (rest := [each for each in lacking.elements() if each[0] == code]):
            (group,) = (each for each in extra if each[0] == code)
            assert len(rest) == count - LISTED
            assert all(_covers(group, each) for each in rest), f"{group} leaves out some of {rest}"
            lacking, extra = lacking - Counter(rest), extra - Counter([group])
    assert not lacking + extra, f"only in Python: {[*lacking]}; only in TypeScript: {[*extra]}"


def _covers(group, caution):
    (_, season, entries, records), (_, its_season, its_entries, its_records) = group, caution
    has_entries = not entries or (its_entries and set(its_entries) <= set(entries))
    return season in (None, its_season) and has_entries and set(its_records) <= set(records)
