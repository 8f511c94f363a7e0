"""The verb `bifurcations`."""
