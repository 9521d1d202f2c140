"""The static site, and the server that takes statements."""
