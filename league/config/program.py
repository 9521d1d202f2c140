"""What kind of program a bundle holds, and how to start it. Nothing here runs or parses an entrant's code."""

import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from league.config.pins import Pins, library_of
from league.config.toml import bundled_toml
from league.errors import EntrantFault, suggest
from league.protocol.bundle import Bundle
from league.protocol.season import Rules
from ledger.codec import first_fault

MANIFEST = "league.toml"

FIRST_READING, LATEST_READING = 1, 2
"""How a program's answers are read. The first is kept so that the runs which used it still repeat.

It takes a pandas Series by position, overrides a Backtrader strategy's own sizer, trims no rounding, and
fails `None`, a bad answer that does not count, and a manifest that pins libraries.
"""

Kind = Literal["class", "agent", "backtrader"]

_USUAL_STEMS = ("strategy", "main", "agent")
_INTERPRETERS = {".js": "node", ".mjs": "node", ".cjs": "node", ".pl": "perl", ".rb": "ruby", ".sh": "bash"}
_EXECUTABLE = (b"#!", b"\x7fELF")
_IMPORTS_BACKTRADER = re.compile(rb"^[ \t]*(?:from backtrader\b|import [\w., ]{0,200}\bbacktrader\b)", re.M)
_HAS_CLASS = re.compile(rb"^(?:class Strategy\b|Strategy *=|from .{1,200} import .{0,200}\bStrategy\b)", re.M)
_READS_INPUT = re.compile(rb"stdin|\binput\(|fileinput|open\(0")


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Sizing(_Table):
    """For Backtrader orders that name no size: `stake` units, or `percent` of the cash."""

    cash: Annotated[float, Field(gt=0)] = 10_000.0
    stake: Annotated[float, Field(gt=0)] = 1
    percent: Annotated[float, Field(gt=0, le=100)] | None = None


class Manifest(_Table):
    kind: Kind | None = None
    main: str | None = None
    command: Annotated[list[Annotated[str, Field(pattern=r"^[^\x00]*$")]], Field(min_length=1)] | None = None
    history: Annotated[int, Field(ge=1, le=10_000)] = 20
    """Closes in an agent's `close_history`."""
    warmup: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    """Bars seen up to the first decision, if that is more than the season gives to all."""
    portfolio: bool | None = None
    """Whether a class's bars hold the portfolio. By default, if its source has that word."""
    asks: bool = False
    """Whether it cannot do without answers to its requests."""
    mask_side: bool = False
    """Whether it is played under a mask wherever there may be side data, though the season has none."""
    requires: Pins | None = None
    """The only libraries that it gets. Without any, it gets the host's."""
    backtrader: Sizing = Sizing()


@dataclass(frozen=True)
class Program:
    kind: Kind
    files: dict[str, bytes] = field(default_factory=dict)
    main: str | None = None
    """A Python file. An agent without one is started by `command`, or reached at `url`."""
    command: tuple[str, ...] = ()
    """With `main`, only the arguments."""
    url: str | None = None
    folder: str | None = None
    """Where an unsandboxed command runs, in place of a folder of `files`."""
    manifest: Manifest = Manifest()  # noqa: RUF009 (frozen)
    reads_portfolio: bool = True
    reading: int = LATEST_READING


def program_of(bundle: Bundle) -> Program:
    """Raises `EntrantFault` if the bundle does not say what to run."""
    program = _program(bundle.files)
    if (pins := program.manifest.requires) is not None and not pins:
        raise EntrantFault("bundle", f"{MANIFEST}: requires is empty. Pin a library, or take requires out.")
    if pins:
        if program.main is None:
            raise EntrantFault(
                "bundle", f"{MANIFEST}: requires is for Python. Set main to a .py file, or take requires out."
            )
        if program.kind == "backtrader" and "backtrader" not in map(library_of, pins):
            raise EntrantFault(
                "bundle", f'{MANIFEST}: requires must pin Backtrader too. Add "backtrader==1.9.78.123".'
            )
    return program


def _program(files: dict[str, bytes]) -> Program:
    manifest = _manifest(files[MANIFEST]) if MANIFEST in files else Manifest()
    if manifest.command:
        first, *rest = manifest.command
        if first in ("python", "python3") and (script := [each for each in rest if each != "-u"][:1]):
            main = script[0].removeprefix("./")
            if main in files:
                arguments = tuple(rest[rest.index(script[0]) + 1 :])
                return Program("agent", files, main, arguments, manifest=manifest)
        return Program("agent", files, command=tuple(manifest.command), manifest=manifest)
    main = _main(files, manifest)
    if not main.endswith(".py"):
        return Program("agent", files, command=_command(main, files[main]), manifest=manifest)
    kind = manifest.kind or _kind(main, files)
    mentioned = any(b"portfolio" in content for name, content in files.items() if name.endswith(".py"))
    wanted = mentioned if manifest.portfolio is None else manifest.portfolio
    reads = kind == "agent" or (kind == "class" and wanted)
    return Program(kind, files, main, manifest=manifest, reads_portfolio=reads)


def program_for(bundle: Bundle, rules: Rules, reading: int = LATEST_READING) -> Program:
    """Raises `EntrantFault` too if the program asks for what this season does not give."""
    program = replace(program_of(bundle), reading=reading)
    if reading == FIRST_READING and program.manifest.requires is not None:
        raise EntrantFault("bundle", f'{MANIFEST}: the first reading knows no key "requires".')
    asked, most = program.manifest.warmup, rules.code.longest_warmup
    # Rules 1 knew no such key, and the failures that were recorded for it must happen again in a rerun.
    if asked and rules.version == 1:
        raise EntrantFault("bundle", f"{MANIFEST}: warmup needs a season with rules = 2. Take the key out.")
    if asked and asked > most:
        raise EntrantFault(
            "bundle",
            f"{MANIFEST}: warmup asks for {asked:,} bars, and the season has {most:,} before round 1. Ask "
            f"for at most {most:,}, or for a season with a longer history under [code].",
        )
    return program


def _manifest(content: bytes) -> Manifest:
    try:
        return Manifest.model_validate(tomllib.loads(bundled_toml(content)))
    except ValidationError as error:
        raise EntrantFault("bundle", f"{MANIFEST}: {_explain(error)}") from None
    except (ValueError, RecursionError) as error:
        raise EntrantFault("bundle", f"{MANIFEST} is not TOML: {error}") from None


def _explain(error: ValidationError) -> str:
    fault: Any = error.errors()[0]
    if fault["type"] != "extra_forbidden":
        return first_fault(error)
    *table, key = fault["loc"]
    return f'there is no key "{key}". {suggest(key, (Sizing if table else Manifest).model_fields)}'


def _main(files: dict[str, bytes], manifest: Manifest) -> str:
    if manifest.main is not None:
        if manifest.main not in files:
            hint = suggest(manifest.main, files)
            raise EntrantFault("bundle", f'{MANIFEST}: the bundle has no file "{manifest.main}". {hint}')
        return manifest.main
    runnable = [
        name
        for name, content in files.items()
        if PurePosixPath(name).suffix in (".py", *_INTERPRETERS) or content.startswith(_EXECUTABLE)
    ]
    for stem in _USUAL_STEMS:
        if len(named := [name for name in runnable if name.rsplit(".", 1)[0] == stem]) == 1:
            return named[0]
    if len(runnable) == 1:
        return runnable[0]
    found = "several programs" if runnable else "no program"
    raise EntrantFault(
        "bundle", f"the bundle holds {found}. Name one strategy.py, or set main or command in {MANIFEST}."
    )


def _command(main: str, content: bytes) -> tuple[str, ...]:
    if interpreter := _INTERPRETERS.get(PurePosixPath(main).suffix):
        return interpreter, f"./{main}"
    if content.startswith(_EXECUTABLE):
        return (f"./{main}",)
    raise EntrantFault("bundle", f"nothing says how to run {main}. Set command in {MANIFEST}.")


def _kind(main: str, files: dict[str, bytes]) -> Kind:
    source = files[main].removeprefix(b"\xef\xbb\xbf")
    if _IMPORTS_BACKTRADER.search(source):
        return "backtrader"
    if _HAS_CLASS.search(source) and not (b"on_bar" not in source and _READS_INPUT.search(source)):
        return "class"
    if any(_READS_INPUT.search(content) for name, content in files.items() if name.endswith(".py")):
        return "agent"
    raise EntrantFault(
        "bundle",
        f"{main} has no class Strategy, imports no Backtrader and reads no standard input. "
        f"Do one of these, or set kind in {MANIFEST}.",
    )
