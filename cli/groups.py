"""Command groups that operators and entrants share."""

from typer import Typer

commit = Typer(help="Commit to a strategy, a decision or held-out data.")
reveal = Typer(help="Reveal a strategy, decisions or prices.")
key = Typer(help="Rotate and show keys, and give out viewing keys.")
