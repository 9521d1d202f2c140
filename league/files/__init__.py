"""The files that people bring: prices, weights, returns, seasons and strategies."""
