"""`league serve`: takes statements over HTTP, gives receipts, and serves the published log."""

from league.server.running import Server, serve

__all__ = ["Server", "serve"]
