"""Runs a page of the manual as it is written.

A fenced block whose first line is `# FILE`, in any language but `sh`, is written to that file. An `sh`
block is run by bash. A `text` block right after one shows its output: each of its lines must be printed, in
that order, where `...` stands for anything and all white space is alike. Other blocks are only shown. The
`league` on the PATH is the real one, with a clock that tests set.
"""

import os
import re
import subprocess
import sys
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tests.outside import ROOT, program

_HEADING_OR_BLOCK = re.compile(r"^#+ ([^\n]*)$|^```(\w*)\n(.*?)^```$", re.M | re.S)
_LEAGUE = f"""#!{sys.executable}
import os, sys, time
if now := os.environ.get("GUIDE_NOW"):
    real, shift = time.time, float(now) - time.time()
    time.time = lambda: real() + shift
if chain := os.environ.get("GUIDE_QUICKNET"):
    import ast
    from ledger.timelock import chain as chains
    chains.QUICKNET = chains.Chain(*ast.literal_eval(chain))
from cli.main import main
sys.exit(main())
"""


class Block(NamedTuple):
    heading: str
    language: str
    text: str


def blocks(page):
    heading, found = "", []
    for match in _HEADING_OR_BLOCK.finditer((ROOT / page).read_text("utf-8")):
        if match[1]:
            heading = match[1]
        else:
            found.append(Block(heading, match[2], match[3]))
    return found


def check_shown(shown, printed):
    rest = " ".join(printed.split())
    for line in shown.splitlines():
        for part in filter(None, (" ".join(each.split()) for each in line.split("..."))):
            assert part in rest, f"the page shows {line!r}, and the output was:\n{printed}"
            rest = rest.partition(part)[2]


class Guide:
    def __init__(self, page, folder: Path):
        self.blocks, self.folder = blocks(page), folder
        self.unused = {block for block in self.blocks if block.language == "sh"}
        self.quicknet = None
        """A chain that stands in for drand's, whose future values nobody has."""
        self.bin = folder / ".bin"
        self.bin.mkdir(parents=True, exist_ok=True)
        (self.bin / "league").write_text(_LEAGUE)
        (self.bin / "league").chmod(0o755)

    def follow(self, heading, *, replace=None, **options):
        """Do the blocks under a heading, with the placeholders in `replace` filled in. Gives their output."""
        chosen = [block for block in self.blocks if block.heading == heading]
        assert chosen, f"no block stands under {heading!r}"
        printed = ""
        for earlier, block in pairwise([None, *chosen]):
            text = block.text
            for placeholder, value in (replace or {}).items():
                text = text.replace(placeholder, str(value))
            if block.language == "sh":
                printed += self.shell(text, **options)
                self.unused.discard(block)
            elif block.language == "text" and earlier and earlier.language == "sh":
                check_shown(text, self.last_output)
            elif named := re.match(r"# (\S+\.\w+)\n", text):
                path = Path(options.get("cwd") or self.folder) / named[1]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, "utf-8")
        return printed

    def environment(self, at=None, **more):
        path = os.pathsep.join([str(self.bin), str(Path(sys.executable).parent), os.environ["PATH"]])
        now = {"GUIDE_NOW": str(datetime.fromisoformat(str(at)).timestamp())} if at else {}
        chain = {"GUIDE_QUICKNET": repr(tuple(self.quicknet))} if self.quicknet else {}
        return os.environ | {"PATH": path} | now | chain | more

    def shell(self, script, *, at=None, cwd=None, env=None, status=0):
        done = subprocess.run(
            [program("bash"), "-euo", "pipefail", "-c", script],
            cwd=cwd or self.folder,
            env=self.environment(at, **env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, f"{script}\n{done.stdout}\n{done.stderr}"
        self.last_output = done.stdout + done.stderr
        return done.stdout
