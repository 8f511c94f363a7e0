"""The base of the fixed vocabularies in which proofs state what they found."""

from enum import StrEnum


class Word(StrEnum):
    """One of a fixed set of words. It prints and compares as that word."""

    def __repr__(self) -> str:
        return repr(self.value)
