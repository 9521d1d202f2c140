"""Reads people's tables of prices, weights and returns."""
