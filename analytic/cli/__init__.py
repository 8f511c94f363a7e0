"""The command line: it parses, calls one verb, and prints.

A module here adds commands through a `COMMANDS` mapping from name to function. It imports the
mathematics inside those functions, so that `langdyn --help` loads none of it.
"""

from analytic.cli.app import main

__all__ = ["main"]
