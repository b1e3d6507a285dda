"""The frontier's convex problems, stated by hand for two solvers that are called directly."""

import itertools

import clarabel
import numpy as np
from scipy import sparse
from scipy.optimize import minimize

import fairstakes as fs


def _differences(game):
    """Each pair's difference in effort maps, without its rows of zeros."""
    differences = (first - second for first, second in itertools.combinations(game.effort_maps, 2))
    return [difference[difference.any(axis=1)] for difference in differences]


def direct_clarabel(game, measure, program):
    """A function from a tolerance to the best value. The solver is set up once, and only its bounds change."""
    size, differences = len(game.features), _differences(game)
    rows, norms = [-np.diag(game.signs)[game.signs != 0]], []
    extra = sum(map(len, differences)) if measure == fs.L1() else 0
    if extra:
        # One more variable for each entry's absolute value.
        stacked, identity = np.vstack(differences), sparse.eye_array(extra)
        sums = sparse.block_diag([np.ones((1, len(difference))) for difference in differences])
        rows = [
            sparse.block_array([[rows[0], None], [stacked, -identity], [-stacked, -identity], [None, sums]])
        ]
    else:
        norms = [np.linalg.qr(difference, mode="r") for difference in differences]
    linear = rows[0].shape[0]
    if not program.curvature or np.linalg.norm(game.true_rule) > 1 + 1e-12:
        norms.append(np.eye(size))
    rows += [np.pad(factor, ((1, 0), (0, extra))) for factor in norms]
    heads = linear + np.cumsum([0, *(len(factor) + 1 for factor in norms)])[:-1]
    levels = np.arange(linear - len(differences), linear) if extra else heads[: len(differences)]
    matrix = sparse.vstack([sparse.csc_array(block) for block in rows], format="csc")
    bounds = np.zeros(matrix.shape[0])
    bounds[heads] = bounds[levels] = 1
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    solver = clarabel.DefaultSolver(
        sparse.diags_array(np.pad(np.full(size, 2 * program.curvature), (0, extra)), format="csc"),
        np.pad(-program.linear, (0, extra)),
        matrix,
        bounds,
        [
            clarabel.NonnegativeConeT(linear),
            *(clarabel.SecondOrderConeT(len(factor) + 1) for factor in norms),
        ],
        settings,
    )

    def solve(tolerance):
        bounds[levels] = tolerance ** (1 / measure.degree)
        solver.update(b=bounds)
        return -solver.solve().obj_val

    return solve


def slsqp(game, program):
    """The same for squared ℓ2. Each solve starts from the last one's rule."""
    size = len(game.features)
    forms = np.array([np.eye(size), *(difference.T @ difference for difference in _differences(game))])
    signs = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in game.signs]
    rule = np.zeros(size)

    def cost(w):
        return -program.values(w) / program.scale, (
            2 * program.curvature * w - program.linear
        ) / program.scale

    def solve(tolerance):
        bounds = np.append(1, np.full(len(forms) - 1, tolerance))
        limits = {
            "type": "ineq",
            "fun": lambda w: 1 - forms @ w @ w / bounds,
            "jac": lambda w: -2 * (forms @ w) / bounds[:, None],
        }
        found = minimize(
            cost,
            rule,
            jac=True,
            method="SLSQP",
            bounds=signs if game.signs.any() else None,
            constraints=limits,
            options={"ftol": 1e-8, "maxiter": 500},
        )
        rule[:] = found.x
        return program.values(rule)

    return solve
