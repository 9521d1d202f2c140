"""Can this record be believed? The verifier scores it again on her own prices, closes, clock and rules."""
