"""Run entrants' code bar by bar, so that it cannot see the future.

`driver` plays one program against one `price_feed` inside a `sandbox`, where the code in `guest` runs it.
`api` and `rerun` put that to work for seasons and verifiers.
"""
