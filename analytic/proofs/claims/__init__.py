"""Proofs of claims and conditions over whole ranges of the parameters."""
