"""A trading league whose results anyone can check.

The public API is the names in `__init__.pyi`. Each loads on first use, so that committing a decision
does not wait for NumPy.
"""

import lazy_loader

from league.keywords import naming_keywords as _naming_keywords

__version__ = "0.1.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    globals()[name] = value = _naming_keywords(_load(name))
    return value
