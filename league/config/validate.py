"""Static findings about a bundle. They are advice: the sandbox is the boundary, and relies on none."""

import ast
import tomllib
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from league.config.program import MANIFEST, Kind, program_for, program_of
from league.config.toml import bundled_toml
from league.errors import EntrantFault, LeagueError, Refused
from league.outcome import Fallible
from league.protocol.bundle import Bundle
from league.protocol.season import Rules
from league.protocol.values import counted

Level = Literal["error", "warning"]

_KINDS = {
    "class": "A Strategy class",
    "agent": "An agent on standard input and output",
    "backtrader": "A Backtrader strategy",
    None: "No program",
}

_NETWORK = "the sandbox has no network"
_PROCESSES = "a strategy may not start processes"
_CLOCK = "it reads the clock, so a rerun may decide differently. Use the bar's time"
_ENTROPY = "it draws numbers that no seed repeats. Use the seed that the strategy is given"
_DYNAMIC = "it runs code that cannot be checked by reading"

_NAMES = {
    **dict.fromkeys(("socket", "urllib.request", "http.client", "ftplib", "smtplib"), ("risky", _NETWORK)),
    **dict.fromkeys(("requests", "httpx", "aiohttp", "urllib3", "yfinance"), ("risky", _NETWORK)),
    **dict.fromkeys(("subprocess", "multiprocessing", "os.fork", "os.system"), ("risky", _PROCESSES)),
    "os.popen": ("risky", _PROCESSES),
    **dict.fromkeys(("eval", "exec", "__import__", "ctypes", "pickle.loads"), ("risky", _DYNAMIC)),
    **dict.fromkeys(("time.time", "time.time_ns", "time.monotonic"), ("nondeterministic", _CLOCK)),
    **dict.fromkeys(("time.perf_counter", "datetime.date.today"), ("nondeterministic", _CLOCK)),
    **{f"datetime.datetime.{name}": ("nondeterministic", _CLOCK) for name in ("now", "utcnow", "today")},
    **dict.fromkeys(("os.urandom", "secrets", "random.SystemRandom"), ("nondeterministic", _ENTROPY)),
    **dict.fromkeys(("uuid.uuid1", "uuid.uuid4"), ("nondeterministic", _ENTROPY)),
    "threading": ("nondeterministic", "threads take turns in an order that a rerun may not repeat"),
}
_NEED_A_SEED = {
    "random.Random",
    "random.seed",
    "numpy.random.default_rng",
    "numpy.random.RandomState",
    "numpy.random.seed",
}


@dataclass(frozen=True, order=True)
class Problem:
    file: str
    line: int
    """From 1, or 0 for the whole file."""
    level: Level
    rule: str
    message: str

    def __str__(self) -> str:
        place = f"{self.file} line {self.line}" if self.line else self.file
        return f"{place}: {self.message}" if place else self.message


@dataclass(frozen=True)
class Validation(Fallible):
    """What `validate` found. It is true only if no finding is an error.

    Attributes:
        kind: The kind of program: "class", "agent" or "backtrader". None if none was found.
        files: The number of files.
        bytes: Their total size.
        ast_nodes: The number of syntax nodes in the Python files that parse.
        findings: For each: its `file`, `line`, `rule` and `message`, and a `level` of "error" or "warning".
    """

    kind: Kind | None
    files: int
    bytes: int
    ast_nodes: int
    findings: tuple[Problem, ...]

    @property
    def ok(self) -> bool:
        """Whether nothing was found that would stop it from starting."""
        return all(finding.level != "error" for finding in self.findings)

    @property
    def first_error(self) -> str | None:
        """The first error with its place, a syntax error before any other. None if there is none."""
        errors = [finding for finding in self.findings if finding.level == "error"]
        return str(min(errors, key=lambda each: each.rule != "syntax")) if errors else None

    @property
    def summary(self) -> str:
        """The program's kind and size and the number of findings, in one line."""
        errors = sum(finding.level == "error" for finding in self.findings)
        counts = {"file": self.files, "byte": self.bytes, "AST node": self.ast_nodes}
        size = ", ".join(counted(count, noun) for noun, count in counts.items())
        found = f"{counted(errors, 'error')} and {counted(len(self.findings) - errors, 'warning')}"
        return f"{_KINDS[self.kind]}: {size}. Found {found}."

    def to_json(self) -> dict[str, Any]:
        """The document that `league validate --json` prints."""
        return {"ok": self.ok, **asdict(self)}

    def _fault(self) -> LeagueError | None:
        return None if self.ok else Refused(self.first_error)


def _broken_settings(bundle: Bundle) -> Iterator[Problem]:
    for name in (name for name in bundle.files if name.endswith(".toml") and name != MANIFEST):
        try:
            tomllib.loads(bundled_toml(bundle.files[name]))
        except (ValueError, RecursionError) as error:
            yield Problem(name, 0, "warning", "syntax", f"it is not TOML: {error}")


def inspect_bundle(bundle: Bundle, lone_name: str | None = None, rules: Rules | None = None) -> Validation:
    """`lone_name` is what a bundle's only file was called on disk. `rules` are those of its season."""
    findings: set[Problem] = set()
    trees = {}
    for name in (name for name in bundle.files if name.endswith(".py")):
        try:
            trees[name] = _parse(name, bundle.files[name])
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
            findings.add(Problem(name, getattr(error, "lineno", 0) or 0, "error", "syntax", cause))
    findings.update(_broken_settings(bundle))
    kind = None
    try:
        kind = (program := program_of(bundle)).kind
        if rules:
            program_for(bundle, rules)
    except EntrantFault as fault:
        findings.add(Problem("", 0, "error", "entry", fault.reason))
    else:
        if program.main in trees and kind == "class":
            findings.update(_class_findings(program.main, trees[program.main]))
        if program.main in trees and kind == "backtrader":
            own = (
                getattr(node, "attr", "") in ("sizer", "setsizer") for node in ast.walk(trees[program.main])
            )
            sized = bool(program.manifest.backtrader.model_fields_set) or any(own)
            findings.update(_backtrader_findings(program.main, trees[program.main], sized))
    for name, tree in trees.items():
        findings.update(_call_findings(name, tree))
    return Validation(
        kind=kind,
        files=len(bundle.files),
        bytes=sum(map(len, bundle.files.values())),
        ast_nodes=sum(1 for tree in trees.values() for _ in ast.walk(tree)),
        findings=tuple(replace(each, file=lone_name or each.file) for each in sorted(findings)),
    )


def _parse(name: str, source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source, name)
        compile(tree, name, "exec", dont_inherit=True)  # Only this finds, say, a `return` outside a function.
    return tree


def _call_findings(file: str, tree: ast.Module) -> Iterator[Problem]:
    imported: dict[str, str] = {}
    used: list[tuple[str, int]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {each.asname or each.name: prefix + each.name for each in node.names}
            for each in node.names:
                parts = (prefix + each.name).split(".")
                used += [(".".join(parts[:depth]), node.lineno) for depth in range(1, len(parts) + 1)]
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = _dotted(call.func, imported)
        used.append((name, call.lineno))
        if name in _NEED_A_SEED and not call.args and not call.keywords:
            yield Problem(file, call.lineno, "warning", "nondeterministic", f"{name}(): {_ENTROPY}")
        path = str(call.args[0].value) if call.args and isinstance(call.args[0], ast.Constant) else ""
        if name in ("open", "pandas.read_csv", "pathlib.Path") and path.startswith(("/", "..", "~")):
            yield Problem(file, call.lineno, "warning", "risky", f"{path}: the sandbox holds only the bundle")
    for name, line in used:
        if name in _NAMES:
            rule, why = _NAMES[name]
            yield Problem(file, line, "warning", rule, f"{name}: {why}")


def _dotted(node: ast.expr, imported: dict[str, str]) -> str:
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.insert(0, node.attr)
        node = node.value
    return ".".join([imported.get(node.id, node.id), *parts]) if isinstance(node, ast.Name) else ""


def _class_findings(file: str, tree: ast.Module) -> Iterator[Problem]:
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name == "Strategy" and not node.bases:
            methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
            if "on_bar" not in methods:
                yield Problem(file, node.lineno, "error", "entry", "Strategy needs on_bar(self, bar)")
            if not node.decorator_list and not _takes_symbols_and_seed(methods.get("__init__")):
                message = "Strategy needs __init__(self, symbols, seed)"
                yield Problem(file, node.lineno, "error", "entry", message)


def _takes_symbols_and_seed(method: ast.FunctionDef | None) -> bool:
    if method is None:
        return False
    names = {each.arg for each in (*method.args.args, *method.args.kwonlyargs)}
    return bool(method.args.kwarg) or names >= {"symbols", "seed"}


def _backtrader_findings(file: str, tree: ast.Module, sized: bool) -> Iterator[Problem]:
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(
                value=ast.Attribute(attr="open" | "high" | "low" | "close" as line),
                slice=ast.Constant(value=int(ahead)),
            ) if ahead > 0:
                message = f"{line}[{ahead}] is a later bar, which lockstep never holds"
                yield Problem(file, node.lineno, "warning", "look-ahead", message)
            case ast.Call(func=ast.Attribute(attr="buy" | "sell"), args=[] | [_], keywords=keywords) if (
                not sized and all(each.arg != "size" for each in keywords)
            ):
                message = (
                    f"an order with no size is for one unit. Set percent under [backtrader] in {MANIFEST}"
                )
                yield Problem(file, node.lineno, "warning", "sizing", message)
