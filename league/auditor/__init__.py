"""The auditor's tools: they read a league and never write to it."""
