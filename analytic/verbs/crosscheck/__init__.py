"""The verb `crosscheck`: one backend against the other, and both against real agents."""
