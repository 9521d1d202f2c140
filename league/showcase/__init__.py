"""A season on real prices, played through the public API.

`ecb-2015-2024.csv` holds ten of the euro reference rates, unchanged. Source: European Central Bank.
"""
