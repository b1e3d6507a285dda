"""What the search needs of a disparity or a protection: some values to keep low, and their gradients."""

from abc import ABC, abstractmethod

from fairstakes.arrays import Floats, Ints
from fairstakes.assess.assessment import Figures
from fairstakes.choose.space import Linearisation


class Constraint(ABC):
    @abstractmethod
    def values(self, figures: Figures, baseline: Figures) -> Floats:
        """One for each of its rows. The largest is the one that counts."""

    @abstractmethod
    def gradients(self, point: Linearisation, rows: Ints) -> Floats:
        """Of those rows' values in the coefficients, (rows, coefficients)."""

    def curvature_root(self, point: Linearisation, rows: Ints, multipliers: Floats) -> Floats | None:
        """A matrix R for which RᵀR bounds the Hessian of `multipliers · values`, where that is far from flat."""
        return None
