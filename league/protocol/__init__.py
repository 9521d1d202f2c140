"""The league's rules, with no file, socket or clock: events, state, one rule per event, and boards."""
