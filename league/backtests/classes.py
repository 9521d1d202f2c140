"""A class that lives only in this process, as one in a notebook does, as a program for the sandbox."""

import io
import marshal
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from league.config.program import Kind, Program
from league.errors import BadInput

_PICKLE = "strategy.pickle"
# A function is given a file in the bundle that is named after it, so that a fault names it and its line.
_LOADER = f"""
import marshal, os, pickle

class Loader(pickle.Unpickler):
    def persistent_load(self, marshalled):
        code = marshal.loads(marshalled)
        return code.replace(co_filename=os.path.abspath(code.co_qualname))

Strategy = TradingStrategy = Loader(open("{_PICKLE}", "rb")).load()
""".encode()

_MADE_BY_BACKTRADER = ("params", "lines", "linealias", "plotinfo", "plotlines", "alias", "aliased")


@dataclass(frozen=True)
class PackedClass(Program):
    most_rows: int = 0
    """Of any array or table that it carries."""

    def warnings(self, bars: int) -> list[str]:
        warning = (
            f"it uses a variable that holds a table of {self.most_rows:,} rows. If that was made from these "
            "prices, it can read ahead"
        )
        return [warning] if 2 * self.most_rows >= bars else []


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    most_rows = 0

    def persistent_id(self, value: Any) -> bytes | None:
        if isinstance(shape := getattr(type(value), "shape", None) and value.shape, tuple) and shape:
            self.most_rows = max(self.most_rows, shape[0])
        return marshal.dumps(value) if isinstance(value, CodeType) else None

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if reduced is NotImplemented or not _is_backtraders(value):
            return reduced
        # Backtrader turns `params` and `lines` into classes of its own, which only declaring them remakes.
        declared = {"__module__": "__main__", "params": tuple(value.params._getitems())}
        if hasattr(value, "lines"):
            declared["lines"] = value.lines._getlines()[len(value.lines._getlinesbase()) :]
        own = {key: each for key, each in vars(value).items() if key not in (*declared, *_MADE_BY_BACKTRADER)}
        return type(value), (value.__name__, value.__bases__, declared), (None, own)


def program_of_class(strategy: Any, name: str) -> PackedClass:
    """It carries the variables and the user's own modules that it names."""
    if _is_backtraders(getattr(strategy, "func", None)):
        raise BadInput(
            f"{name} is a Backtrader strategy, which takes no partial. Give a subclass with `params`."
        )
    packer = _Packer(packed := io.BytesIO())
    with ExitStack() as undo:
        for module in _own_modules():
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            packer.dump(strategy)
        except (pickle.PicklingError, TypeError, RecursionError) as error:
            raise BadInput(
                f"{name} uses a variable that cannot be sent to the sandbox: {error}. Make that value inside "
                "the class, or put the class in a file."
            ) from None
    files = {"strategy.py": _LOADER, _PICKLE: packed.getvalue()}
    kind: Kind = "backtrader" if _is_backtraders(strategy) else "class"
    reads = kind == "class" and b"portfolio" in files[_PICKLE]
    return PackedClass(kind, files, "strategy.py", reads_portfolio=reads, most_rows=packer.most_rows)


def _is_backtraders(value: object) -> bool:
    return isinstance(value, type) and type(value).__module__.startswith("backtrader.")


def _own_modules() -> Iterator[ModuleType]:
    """Those that were not installed as libraries, which the sandbox therefore lacks."""
    libraries = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "platstdlib", "purelib", "platlib")]
    known = cloudpickle.list_registry_pickle_by_value()
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        is_source = isinstance(file, str) and file.endswith(".py") and module.__name__ == name
        if is_source and name not in known and not any(map(Path(str(file)).is_relative_to, libraries)):
            yield module
