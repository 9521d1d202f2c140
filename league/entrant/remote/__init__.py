"""The client of `league serve`."""

from league.entrant.remote.client import visit_server

__all__ = ["visit_server"]
