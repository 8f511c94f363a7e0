"""Maps that still have free parameters."""
