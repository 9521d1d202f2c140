"""What operators, entrants, verifiers, auditors and researchers do."""
