"""A trading league that needs no trust.

The public API is the names in `__init__.pyi`. Each loads on first use, so that committing a decision
does not wait for NumPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
