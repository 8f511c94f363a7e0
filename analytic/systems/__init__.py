"""Maps that can be evaluated and bounded, in fractions or in balls."""
