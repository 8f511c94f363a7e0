"""Bifurcations of fixed points in several variables, and of cycles."""
