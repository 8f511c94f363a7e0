"""The maps of two grammars in floats. Each kind of learner has a `Curve` of its own."""
