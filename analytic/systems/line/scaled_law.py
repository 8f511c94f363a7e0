"""The law of a sum of moves in whole numbers, which FLINT multiplies quickly at any precision."""

from __future__ import annotations

from typing import NamedTuple

from flint import fmpz, fmpz_poly


class ScaledLaw(NamedTuple):
    """Lower bounds on the chances of the places from `start` on, in units of 2^-bits."""

    start: int
    masses: fmpz_poly
    bits: int

    @property
    def lack(self) -> fmpz:
        """What the bounds lack of 1, in the same units. It may be at any place."""
        return (1 << self.bits) - self.masses(1)

    def then(self, other: ScaledLaw) -> ScaledLaw:
        """The law of the sum. Division rounds each coefficient down."""
        masses = self.masses * other.masses // fmpz_poly([1 << self.bits])
        first = next((place for place in range(len(masses)) if masses[place]), 0)
        return ScaledLaw(self.start + other.start + first, masses.right_shift(first), self.bits)

    def repeated(self, n: int) -> ScaledLaw:
        """The law of the sum of n, which is at least 1."""
        found = self
        for digit in f"{n:b}"[1:]:
            found = found.then(found).then(self) if digit == "1" else found.then(found)
        return found
