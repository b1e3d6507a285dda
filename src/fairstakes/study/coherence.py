"""Settings that contradict one another, refused before any row is read."""

from fairstakes.assess.assumptions import check_causes
from fairstakes.choose.targets import Request
from fairstakes.errors import InputError
from fairstakes.estimate.limits import MOST_SPLITS, check_size, check_terms
from fairstakes.intake.fields import CARRIED, INPUT
from fairstakes.intake.membership import split_name
from fairstakes.intake.setting_up import check_points, learning_of
from fairstakes.settings import Settings


def coherent_request(settings: Settings) -> Request:
    request = Request(settings.fairness, settings.rule, settings.decision.approval_rate)
    features, splits, today = settings.features.values(), settings.splits, settings.scorecard
    check_size(sum(len(feature.categories or "1") for feature in features), 2)
    if settings.rule.form != "linear":
        check_terms(
            sum(
                len(each.bins) + 1
                if isinstance(each.bins, list)
                else each.bins or len(each.categories or "1")
                for each in features
            )
        )
    check_causes(settings.features)
    check_points(settings)
    learning_of(settings)

    names = [split_name(groups) for groups in splits]
    binary = bool(settings.outcome and settings.outcome.favourable)
    has_rate = settings.decision.approval_rate or (today and (today.decision or today.cut_off is not None))
    taken = next((name for name in settings.features if name in CARRIED or name.startswith(INPUT)), None)
    problems = {
        f"groups: there are {len(splits)} splits, past the limit of {MOST_SPLITS}.": len(splits)
        > MOST_SPLITS,
        "groups: two splits have one name, or both have probabilities. Keep one of them.": len(
            {groups.probabilities is not None or name for groups, name in zip(splits, names, strict=True)}
        )
        < len(names),
        f'groups: objective = "{settings.fairness.objective}" solves the paper\'s own problem, which has one split. '
        "Cross the columns in one [groups], or remove the objective.": request.is_the_papers
        and len(splits) > 1,
        'rule: form = "adjusted" adds points to today\'s score. Name that score in scorecard.value.': (
            settings.rule.form == "adjusted" and not (today and today.value)
        ),
        'fairness: close has "welfare", which needs a [welfare] table to say whom to value.': (
            "welfare" in request.close and not settings.welfare
        ),
        "fairness: max_profit_drop needs decision.profit beside it.": (
            request.target.max_profit_drop is not None and not settings.decision.profit
        ),
        "decision: profit needs an outcome with a favourable label.": bool(settings.decision.profit)
        and not binary,
        "decision.approval_rate is required when the outcome is a number. Add it, or list the outcome's good labels "
        "in outcome.favourable.": bool(settings.outcome) and not binary and not has_rate,
        f"features: the name {taken!r} is taken. Rename that feature.": taken is not None,
    }
    if problem := next((message for message, found in problems.items() if found), None):
        raise InputError(problem)
    return request
