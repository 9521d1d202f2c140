"""Were commitments made in time? The answer rests on the verifier's policy and her mirror alone."""
