"""The operator's SQLite store, the one writer of its log, and the publisher of `public/`."""
