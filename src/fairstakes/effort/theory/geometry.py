"""The matrices that give a discrepancy's fair set its shape, each worked out when it is first needed."""

from functools import cached_property

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.discrepancies import Discrepancy
from fairstakes.effort.game_model import GameModel
from fairstakes.effort.theory.spectrum import Spectrum, rounding

MANY_GROUPS = "It is stated for two groups, and this game has more."
SIGN_LIMITS = "Sign limits cut the feasible region."
COST_CAPS = "Cost caps cut the feasible region."


class Geometry:
    """The fair set that a frontier searches: for class F, that is the restriction."""

    def __init__(self, game: GameModel, discrepancy: Discrepancy, *, capped: bool = False) -> None:
        self.game, self.measure = game, discrepancy.restriction
        self.flat = self.measure.degree == 1
        self.many_pairs = self.measure.compares_groups and len(game.groups) > 2
        # Why the feasible region is less than the fair set's part of the ball, if it is.
        self.why_cut = COST_CAPS if capped else SIGN_LIMITS if game.signs.any() else None

    def gap(self, rule: Floats) -> float:
        return self.game.discrepancy(rule, self.measure)

    @cached_property
    def noise(self) -> float:
        # Judged against the efforts, not their difference: two like groups differ only by rounding.
        return rounding(self.measure.operands(self.game.effort_maps))

    @cached_property
    def rows(self) -> Floats:
        """A polyhedron's matrix, or the first two groups' difference M; without the rows that are zero."""
        operands = self.measure.operands(self.game.effort_maps)
        return self._nonzero(operands[0] - operands[1] if self.measure.compares_groups else operands)

    @cached_property
    def core(self) -> Spectrum:
        """The ellipsoid that Definition 4.1 finds inside the fair set."""
        if self.measure.convex or self._forms is None:
            return self.spectrum
        return Spectrum.of_form(self._forms[0], rounding(self._forms[0]))

    @cached_property
    def spectrum(self) -> Spectrum:
        """The directions that can raise the gap. For one quadratic limit, the values are its own."""
        if self._forms is not None:
            return Spectrum.of_form(self._forms[0] - self._forms[1], rounding(self._forms))
        spectrum = Spectrum.of_factor(self.rows, self.noise)
        return self._with_other_groups(spectrum) if self.many_pairs else spectrum

    @cached_property
    def longest_inverse_column(self) -> float:
        """κ, the largest column norm of M⁺: how long a rule need be, for each unit of ‖Mw‖₁."""
        columns = self.rows @ self.spectrum.directions.T / self.spectrum.values
        return float(np.linalg.norm(columns, axis=1).max(initial=0))

    def why_no_ellipsoid(self) -> str | None:
        if self.flat:
            return "The fair set has flat faces, so it is no ellipsoid."
        return MANY_GROUPS if self.many_pairs else self.spectrum.why_unbounded

    def why_no_feasible_ellipsoid(self, tolerance: float) -> str | None:
        return self.why_cut or self.why_no_ellipsoid() or self.spectrum.why_outside_ball(tolerance)

    @cached_property
    def _forms(self) -> Floats | None:
        return self.measure.form_operands(self.game.effort_maps, self.game.groups)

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
