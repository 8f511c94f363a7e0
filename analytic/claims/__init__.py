"""Claims about a model: reading them, and proving or refuting them."""
