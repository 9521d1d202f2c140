"""`help(league.NAME)` gives a call's arguments, result and errors, and a class's members."""

import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cached_property

import pytest

import league

EXPORTS = {name: getattr(league, name) for name in league.__all__}
CALLS = [name for name, each in EXPORTS.items() if inspect.isfunction(each)]
CLASSES = [name for name, each in EXPORTS.items() if inspect.isclass(each)]
NEVER_RAISE = {"passphrase", "report_progress"}


def sections(owner):
    """The text under each heading of a Google-style docstring."""
    return dict(re.findall(r"^(\w+):\n((?: {4}.*\n)+)", inspect.cleandoc(owner.__doc__) + "\n", re.M))


def described(owner, heading):
    return re.findall(r"^ {4}\**(\w+): \S", sections(owner).get(heading, ""), re.M)


def is_public(name):
    return not name.startswith("_")


def test_every_export_is_a_call_or_a_class():
    assert sorted(CALLS + CLASSES) == sorted(EXPORTS)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_docstring_opens_with_a_summary_line(name):
    summary = (EXPORTS[name].__doc__ or "").partition("\n\n")[0]
    assert re.fullmatch(r".+\.", summary)


@pytest.mark.parametrize("name", CALLS)
def test_a_call_describes_exactly_its_parameters_in_order(name):
    assert described(EXPORTS[name], "Args") == list(inspect.signature(EXPORTS[name]).parameters)


@pytest.mark.parametrize("name", CALLS)
def test_a_call_says_what_it_gives_and_raises(name):
    call = EXPORTS[name]
    gives = "Yields" if inspect.isgeneratorfunction(inspect.unwrap(call)) else "Returns"
    assert [each for each in sections(call) if each != "Raises"] == ["Args", gives]
    errors = described(call, "Raises")
    assert errors or name in NEVER_RAISE
    assert set(errors) <= {"BadInput", "Refused", "Unavailable"}


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_describes_every_field_and_no_stale_one(name):
    cls = EXPORTS[name]
    held = [each.name for each in fields(cls)] if is_dataclass(cls) else getattr(cls, "_fields", ())
    listed = {
        field for base in cls.__mro__ if base in EXPORTS.values() for field in described(base, "Attributes")
    }
    assert set(filter(is_public, held)) <= listed <= {*held, *dir(cls)}


@pytest.mark.parametrize("name", CLASSES)
def test_every_public_method_and_property_has_a_docstring(name):
    members = inspect.getmembers(
        EXPORTS[name], lambda each: inspect.isfunction(each) or isinstance(each, property | cached_property)
    )
    assert [member for member, each in members if is_public(member) and not each.__doc__] == []
