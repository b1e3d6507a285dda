"""The best response to a rule (Proposition 2.1), for the paper's game and for a table of applicants alike.

Direct effort `x` costs `xᵀ·cost·x / 2` and changes the features by `contribution @ x`. Someone who believes
that the rule is `belief` gains most from

    x = cost⁻¹ · contributionᵀ · belief

with `cost⁻¹` zero in the rows and columns of fixed features.
"""

from fairstakes.arrays import Floats


def best_response(beliefs: Floats, contribution: Floats, inverse_cost: Floats) -> Floats:
    """Direct effort under each column of `beliefs`, (..., features, rules). Leading axes broadcast."""
    efforts: Floats = inverse_cost @ (contribution.mT @ beliefs)
    return efforts
