"""Plays code, or a table of weights, against past prices with no league."""
