"""Every question that `verify` answers, and mirrors and fork proofs."""
