"""How much the gaps depend on the assumptions, and on accidents of the sample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.effort.learning import DEFAULT_SHRINKAGE
from fairstakes.fitting.estimate import Estimate
from fairstakes.fitting.fit import Fit
from fairstakes.fitting.model import Model
from fairstakes.fitting.plan import Assumptions

_FEW_ROWS = 10
# A projection has norm at most 1, so this is a quarter of all that it can move.
_DECISIVE_MOVE = 0.25
_NEAR_TIE = 0.95
_REVEALED = 0.8


@dataclass(frozen=True)
class Outliers:
    rows: int
    # The feature whose variance they hold most of, and their share of it.
    feature: str
    share: float


def gaps_under_other_assumptions(fit: Fit) -> dict[str, Floats]:
    """The unconstrained and the chosen rule's gaps, by the change made."""
    rules = np.stack([fit.choice.path[0].rule, fit.choice.chosen.rule])
    groups = fit.model.assumptions.groups
    return {
        change: fit.chooser.measure.gaps(
            Model.of(fit.model.estimate, other).desirable_efforts(rules), groups
        ).max(axis=1)
        for change, other in _other_assumptions(fit)
    }


def _other_assumptions(fit: Fit) -> Iterator[tuple[str, Assumptions]]:
    assumed = fit.model.assumptions
    if assumed.components is None:
        for factor in (0.25, 0.5, 2, 4):
            shrinkage = factor * (assumed.shrinkage or DEFAULT_SHRINKAGE)
            yield f"Peers learn with shrinkage {shrinkage:g}", replace(assumed, shrinkage=shrinkage)
    else:
        kept = len(assumed.features) if assumed.components == "all" else assumed.components
        for components in (kept - 1, kept + 1):
            if 1 <= components <= len(assumed.features):
                yield f"Peers learn {components} components", replace(assumed, components=components)
    for group in fit.frontier.game.worst_pair(fit.choice.chosen.rule, fit.chooser.measure):
        for verb, factor in (("halved", 0.5), ("doubled", 2)):
            costs = assumed.costs.copy()
            costs[assumed.groups.index(group)] *= factor
            yield f"Costs {verb} for {group}", replace(assumed, costs=costs)
    if assumed.edges.any():
        yield "No causal graph", replace(assumed, edges=np.zeros_like(assumed.edges))


def decisive_outliers(fit: Fit) -> Outliers | None:
    """The few most extreme rows, if leaving them out changes how the groups' projections differ."""
    sample = fit.population.sample
    count = min(_FEW_ROWS, len(sample) // 100)
    if not count:
        return None
    held = fit.standardised**2 * (sample.weights / fit.blocks.sums[..., 0, 0].sum())
    # A rare label is not an outlier, and clipping would not mend it.
    held[((sample.features == 0) | (sample.features == 1)).all(axis=1)] = 0
    extreme = np.argpartition(held.max(axis=0), -count)[-count:]
    shares = held[:, extreme].sum(axis=1)
    without = Estimate(fit.blocks.moments_without(sample[extreme]), fit.model.estimate.coefficients)
    moves = Model.of(without, fit.model.assumptions).projections - fit.model.projections
    if not shares.any() or np.abs(np.linalg.eigvalsh(moves - moves.mean(axis=0))).max() < _DECISIVE_MOVE / 2:
        return None
    return Outliers(count, fit.model.assumptions.features[shares.argmax()], float(shares.max()))


def groups_with_near_ties(fit: Fit) -> list[object]:
    """The groups whose last component kept is hardly stronger than the first one dropped."""
    assumed = fit.model.assumptions
    if not isinstance(assumed.components, int) or assumed.components >= len(assumed.features):
        return []
    strengths = np.sqrt(np.maximum(np.linalg.eigvalsh(fit.model.estimate.moments.second_moments), 0))
    kept, dropped = strengths[:, -assumed.components], strengths[:, -assumed.components - 1]
    tied = (dropped > _NEAR_TIE * kept) & (kept > 1e-6)
    return [group for group, near in zip(assumed.groups, tied, strict=True) if near]


def features_that_reveal_a_group(fit: Fit) -> list[str]:
    """Those that lead a regression of a group on the features, if it explains nearly all."""
    moments, rows = fit.model.estimate.moments, fit.population.sizes.sum()
    shares = moments.weights / fit.population.weights.sum()
    slopes = moments.means @ np.linalg.pinv(moments.correlation, rcond=1e-9, hermitian=True)
    explained = np.vecdot(slopes, moments.means) * shares / (1 - shares)
    # Each feature explains a row's worth by luck.
    if explained.max() - len(moments.correlation) / rows < _REVEALED:
        return []
    return _leading(fit, slopes[explained.argmax()])


def features_that_nearly_repeat(fit: Fit) -> list[str]:
    """Those in a combination that hardly varies, yet holds much of the true rule. Exact copies hold none."""
    variances, combinations = np.linalg.eigh(fit.model.estimate.moments.correlation)
    held = np.abs(fit.model.true_rule @ combinations) * (variances < 0.005)
    if held.max() <= 0.3 * np.linalg.norm(fit.model.true_rule):
        return []
    return _leading(fit, combinations[:, held.argmax()])


def _leading(fit: Fit, weights: Floats) -> list[str]:
    sizes = np.abs(weights)
    return [fit.model.assumptions.features[at] for at in np.argsort(-sizes) if sizes[at] > sizes.max() / 10]
