"""From a study's settings and its census to what assesses a rule, and to today's rule."""

from collections.abc import Sequence

import numpy as np

from fairstakes.assess.assessment import Assessor
from fairstakes.assess.assumptions import Assumptions, Learning
from fairstakes.assess.lineup import Entry
from fairstakes.assess.pairs import Measure, Pairs, measure_named
from fairstakes.errors import InputError
from fairstakes.estimate.coordinates import Coordinates
from fairstakes.estimate.rows import Rows
from fairstakes.estimate.variables import Variable, variables_of
from fairstakes.intake.census import Census
from fairstakes.intake.withholding import constant_if_rare
from fairstakes.rule.model import TODAY, Rule
from fairstakes.rule.terms import BaseTerm, Binned, Categorical, Linear, Term
from fairstakes.settings import BinnedPoints, Settings, Today, names_and_labels


def assessor_of(
    settings: Settings, census: Census, *, as_in_the_paper: bool
) -> tuple[Assessor, list[Variable]]:
    """The assessor, with each feature's better direction still open where the study leaves it so."""
    population = census.fitted
    # A card needs points for a blank even if the only blanks are held out, or outside the sample.
    features = {
        name: each.model_copy(update={"fill": "apart"})
        if each.fill is None and name in census.tally.blank
        else each
        for name, each in census.features.items()
    }
    variables = [
        constant_if_rare(each, population.sample)
        for each in variables_of(features, population.sample, blanks_apart=False)
    ]
    coordinates = (Coordinates.of_paper if as_in_the_paper else Coordinates.whitened)(
        variables, population.sample
    )
    assumptions = Assumptions.of(
        census.features, coordinates, population, learning_of(settings), census.cells_called
    )
    pairs = Pairs(population.grouping, _measures(settings, census))
    confidence = float(settings.fairness.confidence) or None
    return Assessor(population, coordinates, assumptions, pairs, confidence, settings.data.seed), variables


def learning_of(settings: Settings) -> Learning:
    stated = {Learning(groups.shrinkage, groups.components) for groups in settings.splits} - {Learning()}
    if len(stated) > 1:
        raise InputError(
            "groups: people learn in one way, whatever the split. Give shrinkage or components once."
        )
    return stated.pop() if stated else Learning()


def _measures(settings: Settings, census: Census) -> list[Measure]:
    """With several splits, `privileged` names a group of each, in their order."""
    fairness, grouping = settings.fairness, census.fitted.grouping
    if fairness.privileged is None:
        return [measure_named(fairness.discrepancy, None)] * len(grouping.splits)
    labels = (
        [fairness.privileged] if len(grouping.splits) == 1 else [[label] for label in fairness.privileged]
    )
    if len(labels) != len(grouping.splits):
        raise InputError(
            f"fairness.privileged: list one group for each of the {len(grouping.splits)} splits, in order."
        )
    return [
        measure_named(fairness.discrepancy, names.one(own, "fairness.privileged", grouping.names_in(split)))
        for own, names, split in zip(labels, census.names, grouping.splits, strict=True)
    ]


def check_points(settings: Settings) -> None:
    """Refuse points for anything that is not a feature, before any row is read."""
    labels = names_and_labels(settings.features)
    for name, points in ((settings.scorecard and settings.scorecard.points) or {}).items():
        feature, binned = settings.features.get(name), isinstance(points, BinnedPoints)
        if feature and feature.categories:
            raise InputError(
                f"scorecard.points: {name} has categories. Give each its points: "
                f'"{name} = {feature.categories[0]}" = ….'
            )
        if not feature and (binned or name not in labels):
            raise InputError(
                f"scorecard.points: {name!r} is not a feature. Add a [features] table for it, or name one of "
                f"{list(settings.features)}."
            )
        if (
            feature
            and isinstance(points, BinnedPoints)
            and len(points.special or feature.special) != len(feature.special)
        ):
            raise InputError(
                f"scorecard.points.{name}.special: give points for each of the codes {feature.special}."
            )


def todays_entry(today: Today, variables: Sequence[Variable], sample: Rows) -> Entry:
    """Its cut-off is NaN unless the study states one."""
    terms: dict[str, Term] = {}
    if today.value:
        terms[TODAY] = Linear(value=today.value, slope=1.0, label="Today's score")
    for variable in variables:
        if term := _term(variable, today.points or {}):
            terms[variable.name] = term
    if not terms:
        raise InputError("scorecard: it gives everyone the same score. Check its points, or its column.")
    for name, term in terms.items():
        average = float(np.average(term.earned(sample.named[name]), weights=sample.weights))
        terms[name] = term.model_copy(update={"average": average})
    cut_off = np.nan if today.cut_off is None else today.cut_off
    return Entry(
        Rule(features=terms, base=today.base, cut_off=0.0), cut_off, own_decisions=bool(today.decision)
    )


def _term(variable: Variable, points: dict[str, float | BinnedPoints]) -> Term | None:
    """Unless the table gives them points, blanks and codes score as the value that stands in for them."""
    term, given = variable.term, points.get(variable.name)
    if isinstance(term, Categorical):
        by_label = [points.get(f"{variable.name} = {label}", 0.0) for label in term.labels]
        return term.model_copy(update={"points": by_label}) if any(by_label) else None
    if given is None:
        return None
    own: Linear | Binned
    if isinstance(given, BinnedPoints):
        own = Binned(
            cuts=given.bins,
            points=given.points,
            **term.model_dump(include=set(BaseTerm.model_fields)),
        )
        stand_in = given.points[int(np.searchsorted(given.bins, term.centre))]
        blank, special = stand_in if given.blank is None else given.blank, given.special
    else:
        clip = variable.feature.clip and np.nan_to_num(variable.feature.clip).tolist()
        own = term.model_copy(update={"slope": given, "centre": 0.0, "clip": clip})
        stand_in = given * term.centre
        blank, special = stand_in, None
    scorable = term.blank is not None or getattr(given, "blank", None) is not None
    return own.model_copy(
        update={
            "blank": blank if scorable else None,
            "special_points": special or [stand_in] * len(term.special),
        }
    )
