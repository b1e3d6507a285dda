"""The matrices that give a discrepancy's fair set its shape, each worked out when it is first needed."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.class_f import ClassF
from fairstakes.effort.discrepancies import (
    Asymmetric,
    Discrepancy,
    Ellipsoid,
    Pairwise,
    Polyhedron,
    SquaredL2,
)
from fairstakes.effort.spectrum import Spectrum, rounding
from fairstakes.errors import InputError

if TYPE_CHECKING:
    from fairstakes.effort.game import Game

MANY_GROUPS = "It is stated for two groups, and this game has more."
SIGN_LIMITS = "Sign limits cut the feasible region."


class Geometry:
    """The fair set that a frontier searches: for class F, that is the restriction."""

    def __init__(self, game: Game, discrepancy: Discrepancy) -> None:
        measure = discrepancy.restriction if isinstance(discrepancy, ClassF) else discrepancy
        if not isinstance(measure, Pairwise | Polyhedron | Ellipsoid):
            raise InputError(f"discrepancy is {discrepancy!r}, but must be one of the package's own kinds.")
        self.game = game
        self.measure = measure
        self.many_pairs = isinstance(measure, Pairwise) and len(game.groups) > 2

    def gap(self, rule: Floats) -> float:
        return self.game.discrepancy(rule, self.measure)

    @cached_property
    def noise(self) -> float:
        # Judged against the efforts, not their difference: two like groups differ only by rounding.
        return rounding(self.game.effort_maps if isinstance(self.measure, Pairwise) else self.measure.matrix)

    @cached_property
    def rows(self) -> Floats:
        """A polyhedron's matrix, or the first two groups' difference M; without the rows that are zero."""
        maps = self.game.effort_maps
        return self._nonzero(maps[0] - maps[1] if isinstance(self.measure, Pairwise) else self.measure.matrix)

    @cached_property
    def core(self) -> Spectrum:
        """The ellipsoid that Definition 4.1 finds inside the fair set."""
        if isinstance(self.measure, Asymmetric):
            privileged = self.game.effort_maps[self.measure.pairs(self.game.groups)[0, 0]]
            return Spectrum.of_factor(self._nonzero(privileged), self.noise)
        return self.spectrum

    @cached_property
    def spectrum(self) -> Spectrum:
        """The directions that can raise the gap. For one quadratic limit, the values are its own."""
        if isinstance(self.measure, Ellipsoid):
            return Spectrum.of_form(self.measure.matrix, self.noise)
        if isinstance(self.measure, Asymmetric):
            assert not self.many_pairs
            forms = self.game.effort_maps.mT @ self.game.effort_maps
            first, second = self.measure.pairs(self.game.groups)[0]
            return Spectrum.of_form(forms[first] - forms[second], rounding(forms))
        spectrum = Spectrum.of_factor(self.rows, self.noise)
        return self._with_other_groups(spectrum) if self.many_pairs else spectrum

    @cached_property
    def longest_inverse_column(self) -> float:
        """κ, the largest column norm of M⁺: how long a rule need be, for each unit of ‖Mw‖₁."""
        columns = self.rows @ self.spectrum.directions.T / self.spectrum.values
        return float(np.linalg.norm(columns, axis=1).max(initial=0))

    def why_no_ellipsoid(self) -> str | None:
        if not isinstance(self.measure, SquaredL2 | Asymmetric | Ellipsoid):
            return "The fair set has flat faces, so it is no ellipsoid."
        return MANY_GROUPS if self.many_pairs else self.spectrum.why_unbounded

    def why_no_feasible_ellipsoid(self, tolerance: float) -> str | None:
        if self.game.signs.any():
            return SIGN_LIMITS
        return self.why_no_ellipsoid() or self.spectrum.why_outside_ball(tolerance)

    def _nonzero(self, matrix: Floats) -> Floats:
        rows: Floats = matrix[np.abs(matrix).max(axis=1) > self.noise]
        return rows

    def _with_other_groups(self, spectrum: Spectrum) -> Spectrum:
        """Widen the span a group at a time. It is usually whole long before the last group."""
        first, _, *others = self.game.effort_maps
        for other in others:
            if not spectrum.why_unbounded:
                break
            rows = self._nonzero(other - first)
            if len(self._nonzero(rows - rows @ spectrum.directions.T @ spectrum.directions)):
                seen = np.sqrt(spectrum.values)[:, None] * spectrum.directions
                spectrum = Spectrum.of_factor(np.vstack([seen, rows]), self.noise)
        return spectrum
