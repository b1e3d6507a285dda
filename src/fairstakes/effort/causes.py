"""How effort on one feature spills over to the features that it causes.

With `edge_weights[i, j]` the effect of feature i on feature j, the total effect along a path is the product
of its weights, and the sum over all paths is `contribution = (I − edge_weightsᵀ)⁻¹`. Column i is the change
in every feature from one unit of direct effort on feature i.
"""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Floats, as_floats
from fairstakes.errors import InputError


def contribution_matrix(edge_weights: ArrayLike, features: Sequence[str] | None = None) -> Floats:
    """The total effect of effort on each feature, through every path of an acyclic causal graph.

    Parameters
    ----------
    edge_weights : array_like of shape (d, d)
        Entry [i, j] is the direct effect of feature i on feature j.
    features : sequence of str, optional
        The features' names, for the message about a cycle.

    Returns
    -------
    ndarray of shape (d, d)
        Column i is the change in every feature from a unit of direct effort on feature i.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.contribution_matrix([[0, 0.5, 0], [0, 0, 0.5], [0, 0, 0]])[:, 0]
    array([1.  , 0.5 , 0.25])
    """
    weights = as_floats(edge_weights, "edge_weights", (None, None))
    size = len(weights) if features is None else len(features)
    weights = as_floats(weights, "edge_weights", (size, size))
    causes = {effect: weights[:, effect].nonzero()[0].tolist() for effect in range(size)}
    try:
        order = list(TopologicalSorter(causes).static_order())
    except CycleError as error:
        cycle = " → ".join(str(node if features is None else features[node]) for node in error.args[1])
        raise InputError(f"The causal graph has a cycle, {cycle}. Remove one of those edges.") from None
    # Substituting in causal order, unlike a general inverse, leaves exact zeros where there is no path.
    contribution = np.eye(size)
    for effect in order:
        contribution[effect] += weights[causes[effect], effect] @ contribution[causes[effect]]
    return contribution
