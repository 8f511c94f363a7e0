"""Checks of one backend against the other, and of both against real agents."""
