"""The `league` command, which `python -m league` also runs."""

import sys

from cli.main import main

if __name__ == "__main__":
    sys.exit(main())
