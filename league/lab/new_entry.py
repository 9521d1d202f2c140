"""Writes a model entry's files."""

from importlib.resources import files
from pathlib import Path

from league.config.paths import File
from league.errors import BadInput
from league.outcome import Outcome
from ledger.disk import write_atomic

_TEMPLATE = ("agent.py", "market.py", "league.toml", "model.toml")
_RESEARCH = {
    b"turns = 0": b"turns = 3",
    b"notes = 0": b"notes = 5",
    b"confidence = false": b"confidence = true ",
}


def new_model(folder: File, *, research: bool = False) -> Outcome:
    """Write a model entry: an agent that asks the host for a model's answers, and its prompts.

    Args:
        folder: A new or empty folder.
        research: Turn on its tools, its memory and its stated confidence. It then makes more calls.

    Returns:
        An outcome. `changed` is false if the folder holds these same files already.

    Raises:
        BadInput: The folder holds something else.
        Unavailable: A file cannot be written.
    """
    target = Path(folder)
    wanted = {target / name: files("league.lab.template").joinpath(name).read_bytes() for name in _TEMPLATE}
    if research:
        for off, on in _RESEARCH.items():
            wanted[target / "model.toml"] = wanted[target / "model.toml"].replace(off, on)
    if all(path.is_file() and path.read_bytes() == content for path, content in wanted.items()):
        return Outcome(f"{target} holds a new model entry already. Nothing changed.", changed=False)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise BadInput(f"{target} is in use. Name a new or empty folder.")
    for path, content in wanted.items():
        write_atomic(path, content)
    return Outcome(
        f"Wrote a model entry. Edit its prompts in {target / 'model.toml'}, and backtest it before "
        "you commit to it."
    )
