"""Reports the progress of long work. The caller decides whether anything is shown."""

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
    """Show the progress of all long work inside a `with` block.

    Args:
        reporter: Called as `reporter(items, total, label)`. It must yield the items, as a progress bar does.

    Yields:
        None.
    """
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def tracked(items: Iterable[T], total: int, label: str) -> Iterable[T]:
    reporter = _reporter.get()
    return reporter(items, total, label) if reporter else items
