"""Figures that inform a reader, decide nothing and are not signed. `report.diagnose` gives them all.

Arrays are bars by tracks, and Sharpe ratios are per bar until the report annualises them.
"""
