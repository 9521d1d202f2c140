"""Long work says how far it is. Whoever calls it decides whether anything is shown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Reporter = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Wraps an iterable, given its length and a few words on what is being done."""

_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def report_progress(reporter: Reporter) -> Iterator[None]:
    """Pass all long work inside this block through `reporter`."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def tracked(items: Iterable[T], total: int, label: str) -> Iterable[T]:
    reporter = _reporter.get()
    return reporter(items, total, label) if reporter else items
