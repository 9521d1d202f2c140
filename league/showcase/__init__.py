"""Leagues on real prices: the demo, and the stage on which it and the audit play a dishonest operator.

`ecb-2015-2024.csv` holds ten of the euro reference rates, unchanged. Source: European Central Bank.
"""
