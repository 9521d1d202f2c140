"""Weights and prices to returns; returns to figures, gates and ranks. No files, clock or printing."""
