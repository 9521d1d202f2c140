"""Known cheats, played against the real product and against a judge that lacks the defence."""
