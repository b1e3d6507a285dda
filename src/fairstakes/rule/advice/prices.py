"""What a plan costs.

A plan moves the features by `m` standard deviations. With `B[effect, cause]` the causal weights, `B m` of
that comes by spill-over, so the direct effort is `x = (I − B) m`, at a cost of `Σ x² / (2 · inverse_cost)`.
A fixed feature takes no direct effort. A blank or a code neither takes spill-over nor passes it on.
"""

from collections.abc import Mapping

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.effort.causes import contribution_matrix
from fairstakes.rule.levers import Lever

# The solver keeps effort off a fixed feature by making it this many times dearer than any other.
_PROHIBITIVE = 1e9


class Prices:
    def __init__(self, levers: Mapping[str, Lever]) -> None:
        """`features` keeps those that can change, with the `linked` ones, which cause or are caused, first."""
        causes = {
            name: {cause: weight for cause, weight in lever.causes.items() if weight and cause in levers}
            for name, lever in levers.items()
        }
        changing = {name for name, lever in levers.items() if lever.inverse_cost}
        while more := {name for name in levers.keys() - changing if changing & causes[name].keys()}:
            changing |= more
        edges = [(cause, name) for name in changing for cause in causes[name] if cause in changing]
        linked = {name for edge in edges for name in edge}
        self.features = sorted((name for name in levers if name in changing), key=lambda n: n not in linked)
        self.linked = size = len(linked)
        self._edges = np.zeros((size, size))
        for cause, name in edges:
            self._edges[self.features.index(name), self.features.index(cause)] = causes[name][cause]

        inverse_costs = np.array([levers[name].inverse_cost for name in self.features])[:, None]
        self.fixed: Bools = inverse_costs == 0
        self._weights = np.divide(1, inverse_costs, out=np.zeros_like(inverse_costs), where=~self.fixed)
        self._solver_weights = self._weights + self.fixed * _PROHIBITIVE * self._weights.max(initial=0)
        self._direct = np.eye(size) - self._edges
        # The curvature of one move's cost when the other features follow freely, and when they stay put.
        self.free_curvature, self.held_curvature = self._weights.copy(), self._weights.copy()
        contribution = contribution_matrix(self._edges.T, self.features[:size])
        self.free_curvature[:size] = 1 / np.maximum(contribution**2 @ inverse_costs[:size], 1e-100)
        self.held_curvature[:size] = self._direct.T**2 @ self._weights[:size]
        self.held_curvature = np.maximum(self.held_curvature, self.free_curvature)

    def spill_over(self, moves: Floats) -> Floats:
        spilt = np.zeros_like(moves)
        spilt[: self.linked] = self._edges @ moves[: self.linked]
        return spilt

    def limits(self, lowest: Floats, highest: Floats) -> tuple[Floats, Floats]:
        """From each feature's reach, how far spill-over could take the fixed ones. The others get no limit."""
        ends = (
            np.array([lowest.clip(None, 0), highest.clip(0)])[:, : self.linked]
            * (lowest <= highest)[: self.linked]
        )
        fixed, limits = self.fixed[: self.linked], np.multiply.outer([-np.inf, np.inf], np.ones(lowest.shape))
        for _ in range(fixed.sum()):
            spilt = self._edges.clip(0) @ ends + self._edges.clip(None, 0) @ ends[::-1]
            ends = np.where(fixed, spilt, ends)
        np.copyto(limits[:, : self.linked], ends, where=fixed)
        return limits[0], limits[1]

    def efforts(self, moves: Floats, ordinary: Bools) -> Floats:
        efforts: Floats = (moves - self.spill_over(moves)) * ordinary
        return efforts

    def costs(self, moves: Floats, ordinary: Bools) -> Floats:
        """The cost of the direct effort on each feature."""
        costs: Floats = self._weights * self.efforts(moves, ordinary) ** 2 / 2
        return costs

    def leaves_fixed_alone(self, moves: Floats, ordinary: Bools) -> Bools:
        return np.asarray(np.abs(self.efforts(moves, ordinary) * self.fixed).max(axis=0) < 1e-6)

    def gradient(self, moves: Floats, ordinary: Bools) -> Floats:
        gradient: Floats = self._solver_weights * self.efforts(moves, ordinary)
        gradient[: self.linked] = self._direct.T @ gradient[: self.linked]
        return gradient

    def hessians(self, ordinary: Bools) -> Floats | None:
        """Each person's Hessian on the linked features."""
        if not self.linked:
            return None
        weights = (self._solver_weights * ordinary)[: self.linked].T
        hessians: Floats = (self._direct.T * weights[:, None, :]) @ self._direct
        return hessians
