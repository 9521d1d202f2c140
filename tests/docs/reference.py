"""Writes docs/commands.md from the commands' own help.

python -m tests.docs.reference
"""

from collections import Counter

import typer

from cli.help import ROLES, commands, parameter_panels, usage
from cli.options import FILES
from cli.tree import whole_tree
from tests.outside import ROOT

PAGE = ROOT / "docs/commands.md"
_SHARED_BY = 4
_TOP = """\
# Commands

`python -m tests.docs.reference` makes this page from what `league COMMAND --help` prints.

- `--season` and `--entry` may be left out where only one value makes sense. Rounds count from 1.
- Repeating a command that took effect changes nothing, and says so. But `key rotate` rotates again.
- Every command takes `--json`, and then prints one document. An error is `{"error": "one line"}`.
- Later releases keep the commands, flags and JSON keys in `fixtures/contract.json`, and may add others.

| Exit status | Meaning |
|---|---|
| 0 | done |
| 1 | the answer is no: verification failed, or the league's rules refuse |
| 2 | wrong usage, or an input that cannot be read |
| 3 | something outside failed: the network, the disk or the sandbox |
| 130 | interrupted |

## Shared arguments and flags

A command's entry names those that it takes. The [file flags](files.md#flags) come as a set.
"""


def root():
    return typer.main.get_command(whole_tree())


def _lines(command):
    return [line for lines in parameter_panels(command).values() for line in lines]


def _listed(lines):
    return "".join(f"- `{typed}`: {meaning}\n" for typed, meaning in lines)


def _shared(found):
    """Of each spelling, its commonest meaning, if enough commands have that."""
    counts, shared = Counter(line for command in found.values() for line in _lines(command)), {}
    for (typed, meaning), count in counts.most_common():
        if count >= _SHARED_BY:
            shared.setdefault(typed.split()[0], (typed, meaning))
    return sorted(shared.values(), key=lambda line: (line[0].startswith("-"), line))


def _entry(name, command, shared):
    file_flags = parameter_panels(command).get(FILES, [])
    lines = [line for line in _lines(command) if line not in file_flags and line[0] != "--json"]
    also = [f"`{line[0].split()[0]}`" for line in lines if line in shared and line[0].startswith("-")]
    also += ["the file flags"] * bool(file_flags)
    own = _listed(line for line in lines if line not in shared) + f"- Also {', '.join(also)}.\n" * bool(also)
    call, example = f"league {name} {usage(command)}".strip(), command.epilog.removeprefix("Example: ")
    return f"### {name}\n\n`{call}`. {command.help} Example: `{example}`\n" + f"\n{own}" * bool(own)


def page():
    found = dict(commands(root()))
    shared = _shared(found)
    file_flags = parameter_panels(found["inspect prices"])[FILES]
    parts = [
        _TOP,
        _listed(line for line in shared if line not in file_flags),
        "File flags:\n",
        _listed(file_flags),
    ]
    for role, names in ROLES.items():
        parts += [f"## {role}\n", *(_entry(name, found[name], shared) for name in names.split(", "))]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
