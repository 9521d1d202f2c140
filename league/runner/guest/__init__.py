"""The code that runs inside a sandbox.

The host sends these modules as source, so they import only the standard library and each other, and
little of it: every import here is paid for by every run. `cerebro` alone needs Backtrader.
"""
