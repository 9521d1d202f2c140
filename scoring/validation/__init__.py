"""Tools for testing a strategy before it meets a league: folds, trades, controls. None of it is signed."""
