"""A verifiable append-only log. It knows nothing of trading; `docs/format.md` specifies its bytes."""
