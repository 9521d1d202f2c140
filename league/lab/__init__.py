"""Searches, generated strategies and model entrants, on top of the runner. Nothing else depends on this."""
