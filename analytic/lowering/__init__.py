"""From a model to the float maps of `numeric`. Ties, zeros and signs are decided exactly."""
