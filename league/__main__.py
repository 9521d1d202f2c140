"""The `league` command, which `python -m league` also runs. It tunes the process, which a library may not."""

import gc
import os
import sys


def main() -> int:
    # Nearly all that a command makes lives until it ends, so frequent collections would free nothing.
    # Starting up makes over half this many objects.
    gc.set_threshold(100_000)
    # Looking for plugins reads every installed package's metadata, and a plugin would see the key files.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # NumPy's threads otherwise spin for a tenth of a second after each product, and keep a core busy.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")
    from cli.main import main as run

    status = run()
    gc.freeze()  # Python's last collection would only take apart what the system is about to free.
    return status


if __name__ == "__main__":
    sys.exit(main())
