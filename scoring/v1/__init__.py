"""Scorer 1: all that a board signs, in arithmetic that gives the same bytes on every machine."""
