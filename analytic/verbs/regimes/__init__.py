"""The verb `regimes`."""
