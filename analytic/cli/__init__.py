"""The command line: it parses, calls one verb, and prints.

A command imports the mathematics inside its function, so that `langdyn --help` loads none of it.
A module whose name starts with an underscore is itself imported only there.
"""

from analytic.cli.app import main

__all__ = ["main"]
