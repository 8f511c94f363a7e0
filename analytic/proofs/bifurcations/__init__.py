"""Proofs of where the fixed points change as one parameter moves."""
