"""Run entrants' code bar by bar, so that it cannot see the future.

`driver` plays one `program` against one `feed` inside a `sandbox`, where the code in `guest` meets it.
`api` and `rerun` put that to work for backtests, seasons and verifiers.
"""
