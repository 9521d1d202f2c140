"""Bytes that anyone can open once a drand round has passed, and nobody before, in tlock's format.

Everything imports without the `drand` extra. Locking, unlocking and checking a beacon need it.
"""
