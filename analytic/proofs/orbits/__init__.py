"""Orbits in ball arithmetic, and proofs of where they end."""
