"""The one way in to a choice, for studies and for the estimator."""

from collections.abc import Callable, Sequence

from fairstakes.assess.assessment import Assessor
from fairstakes.assess.baseline import approval_rate_of
from fairstakes.assess.lineup import Entry
from fairstakes.choose.by_likelihood import by_likelihood
from fairstakes.choose.by_the_paper import by_the_paper, paper_game
from fairstakes.choose.choice import Choice
from fairstakes.choose.targets import Request
from fairstakes.errors import DataError
from fairstakes.estimate.variables import Variable

__all__ = ["Choice", "choose", "paper_game"]


def choose(
    request: Request,
    assessor: Assessor,
    variables: Sequence[Variable],
    today: Entry | None,
    progress: Callable[[str], None],
) -> Choice:
    """Fit the unconstrained rule, trace a path from it, assess the path's rules, and pick one.

    `today` has its own cut-off, or one of NaN if it is to be cut at the study's approval rate.
    """
    if not assessor.coordinates.columns.scale.any():
        raise DataError("Every feature is constant over the fitted rows, so there is nothing to score.")
    rate = approval_rate_of(request.approval_rate, assessor, today)
    progress("Fitting the unconstrained rule")
    return (by_the_paper if request.is_the_papers else by_likelihood)(
        request, assessor, variables, today, rate, progress
    )
