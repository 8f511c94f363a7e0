"""What the verbs do with a `Curve`, whose states lie on the line from 0 to 1."""
