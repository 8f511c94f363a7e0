"""Proofs of where the fixed points change in a plane of two parameters."""
