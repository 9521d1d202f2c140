"""`league new`: from a few answers to a league with an open season."""
