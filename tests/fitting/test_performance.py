import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from fairstakes.fitting.evaluation import Scorers, evaluate
from fairstakes.fitting.passes import Local
from fairstakes.fitting.performance import Ranking, performance
from tests.fitting.populations import random_rows, rows_of


def test_auc_with_ties_and_weights():
    rows = random_rows()
    scores = rows.features[0].round(0)
    expected = roc_auc_score(rows.outcome, scores, sample_weight=rows.weights)
    assert performance(scores, rows, binary=True)[0] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("binary", [True, False])
def test_influence_is_the_effect_of_reweighting_a_row(binary):
    rows = random_rows(300)
    scores = rows.features.sum(axis=0)
    value, influence = performance(scores, rows, binary=binary)
    rows.weights[5] *= 1 + 1e-6
    assert (performance(scores, rows, binary=binary)[0] - value) / 1e-6 == pytest.approx(
        influence[5], rel=1e-3
    )


def test_a_cut_off_never_splits_tied_people():
    scores = np.repeat([0.1, 0.3, 0.1 + 0.2, 0.9], [2, 3, 3, 2])
    for rate, approved in ((0.45, 2), (0.55, 8), (0.95, 10), (0.05, 0)):
        assert (scores > Ranking.of(scores).cut_off(np.ones(10), rate)).sum() == approved


@pytest.mark.parametrize("shape", [lambda x: x, lambda x: np.exp(3 * x), lambda x: np.where(x < 0.5, 0, x)])
def test_streamed_auc_is_within_1e_4_however_the_scores_lie(shape):
    generator = np.random.default_rng(0)
    features = generator.normal(size=(200_000, 1))
    rows = rows_of(
        features, generator.logistic(size=200_000) < 2 * features[:, 0] - 4, np.zeros(200_000, int)
    )
    scorers = Scorers(lambda batch: shape(batch.features), np.zeros(1), None)
    found = evaluate(Local([rows[:70_000], rows[70_000:]]), rows[:50_000], scorers)
    assert found.performance[0] == pytest.approx(roc_auc_score(rows.outcome, shape(features[:, 0])), abs=1e-5)


def test_streamed_r2_uses_the_line_that_it_is_given():
    rows = random_rows()
    scorers = Scorers(lambda batch: batch.features[:1], np.zeros(1), np.array([[0.5, 0.1]]))
    found = evaluate(Local([rows[:1000], rows[1000:]]), rows[:100], scorers)
    expected = r2_score(rows.outcome, 0.5 + 0.1 * rows.features[0], sample_weight=rows.weights)
    assert found.performance[0] == pytest.approx(expected)
