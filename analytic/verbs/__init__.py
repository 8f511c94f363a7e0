"""The public verbs. Each checks its input, chooses a route, and builds its result."""
