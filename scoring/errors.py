"""The one error that scoring raises."""


class ScoringError(ValueError):
    """An input cannot be scored. The message names it, the cause and the remedy."""
