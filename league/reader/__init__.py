"""Finds a published league, replays it, and gives its state and boards. Nothing here can write to one."""
