import numpy as np
import pytest

from fairstakes.fitting.estimate import Population, summarise
from fairstakes.fitting.model import Model, causal_weights
from tests.fitting.populations import assumptions, random_rows


@pytest.mark.parametrize("objective", ["accuracy", "welfare"])
@pytest.mark.parametrize("learning", [{"shrinkage": 0.4}, {"components": 2}])
def test_the_stacked_formulas_agree_with_the_game(objective, learning):
    generator = np.random.default_rng(1)
    edges = np.zeros((4, 4))
    edges[0, 1], edges[1, 3], edges[0, 3] = np.nan, 0.5, np.nan
    assumed = assumptions(
        groups=3,
        edges=edges,
        costs=generator.uniform(0.5, 2, (3, 4)),
        desirability=generator.uniform(0, 2, 4),
        fixed=np.array([True, False, False, False]),
        signs=np.array([0, -1.0, 1.0, 0]),
        **learning,
    )
    model = Model.of(
        summarise(Population.of(random_rows(groups=3)), (0, 1, 2), resampled=False).estimate, assumed
    )
    game, rules = model.game(), generator.normal(size=(5, 4))
    np.testing.assert_allclose(
        model.desirable_efforts(rules), np.einsum("gij,kj->kgi", game.effort_maps, rules)
    )
    np.testing.assert_allclose(
        model.unconstrained(objective), game.frontier(objective).unconstrained, atol=1e-12
    )


def test_causal_weights_are_regression_slopes():
    features = random_rows().features
    features = (features - features.mean(axis=1, keepdims=True)) / features.std(axis=1, keepdims=True)
    edges = np.zeros((4, 4))
    edges[[0, 2], 3], edges[0, 1] = np.nan, 0.7
    weights = causal_weights(edges, np.corrcoef(features))
    np.testing.assert_allclose(weights[[0, 2], 3], np.linalg.lstsq(features[[0, 2]].T, features[3])[0])
    assert weights[0, 1] == 0.7
