"""The client of `league serve`."""

from league.roles.remote.desk import visit_server

__all__ = ["visit_server"]
