"""Given to `python -c`. Reads the guest's modules and job from standard input, and starts the supervisor."""

import marshal
import os
import sys


def take(size: int) -> bytes:
    """Unbuffered, so that no byte meant for the program is read here."""
    data = bytearray()
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit("the host sent no job")
    return bytes(data)


def load(name: str, source: str) -> object:
    module = sys.modules[f"_guest.{name}"] = type(sys)(f"_guest.{name}")
    module.__package__ = "_guest"
    exec(compile(source, f"<guest {name}>", "exec"), vars(module))
    return module


def boot() -> None:
    sources, job = marshal.loads(take(int.from_bytes(take(8), "big")))
    sys.path[:] = [path for path in sys.path if path] + job["paths"]
    sys.modules["_guest"] = type(sys)("_guest")
    *own, adapter = sources
    for each in own:
        load(*each)
    sys.modules["_guest.supervisor"].main(job, lambda: load(*adapter))


if __name__ == "__main__":
    boot()
