"""Proofs that a point is fixed, and of its stability."""
