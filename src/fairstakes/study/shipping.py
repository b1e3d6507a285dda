"""From an assessed rule to the file that ships it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.assess.assessment import Assessment
from fairstakes.findings.analysis import Analysis
from fairstakes.findings.premises import public_settings
from fairstakes.production.profile import Profile
from fairstakes.production.saved import SavedRule
from fairstakes.report import document
from fairstakes.rule.inputs import Input
from fairstakes.rule.levers import Lever
from fairstakes.rule.model import TODAY, Rule
from fairstakes.rule.reading import field_key
from fairstakes.rule.terms import Binned, Categorical, Term
from fairstakes.schema import SMALLEST_CELL, Reading
from fairstakes.settings import Form
from fairstakes.study.advice_summary import advice_by_group
from fairstakes.study.assessed_rule import AssessedRule
from fairstakes.study.expectations import calibration_of, promise_of
from fairstakes.table.labels import fold


@dataclass(frozen=True)
class Shipping:
    analysis: Analysis

    def rule(self, assessment: Assessment) -> Rule:
        entry, basis = assessment.entry, self.analysis.assessor.basis
        if isinstance(entry.rule, Rule):
            rule = entry.rule
        else:
            assert basis
            rule = basis.rule(entry.rule, entry.cut_off)
        return Rule(
            features={name: self._as_read(name, term) for name, term in rule.features.items()},
            base=rule.base,
            cut_off=entry.cut_off,
        )

    def advice(self) -> list[document.Advised]:
        """What the recommended rule would ask of each group's refused members."""
        rule, population = self.rule(self.analysis.recommended), self.analysis.assessor.population
        if TODAY in rule.features:
            return []
        sample, grouping = population.sample, population.grouping
        splits = {
            split.name: (
                np.where(codes < grouping.compared, codes - split.compared.start, -1),
                [*map(str, grouping.names_in(split))],
            )
            for split, codes in zip(grouping.splits, grouping.of_cell[:, sample.cells], strict=True)
        }
        return advice_by_group(
            rule, self._levers_of(rule), sample.named, sample.weights, sample.people, splits
        )

    def assessed(
        self,
        assessment: Assessment,
        figures: document.Rule,
        told: document.Document,
        *,
        profiled: bool = False,
    ) -> AssessedRule:
        """Only a `profiled` rule can monitor later tables."""
        return AssessedRule.of(self._saved(assessment, figures, told, profiled=profiled), figures, told)

    def _saved(
        self, assessment: Assessment, figures: document.Rule, told: document.Document, *, profiled: bool
    ) -> SavedRule:
        analysis, rule = self.analysis, self.rule(assessment)
        settings, population = analysis.settings, analysis.assessor.population
        sample = population.sample
        read = {column for name in rule.features for column in analysis.table.inputs.get(field_key(name), ())}
        return SavedRule(
            **dict(rule),
            written_by=f"fairstakes {told.method.versions['fairstakes']}",
            form=_form_of(rule),
            id=settings.data.id,
            reading=Reading(**settings.data.model_dump(include=set(Reading.model_fields) - {"sheet"})),
            inputs={name: each for name, each in self._inputs.items() if name in read},
            calibration=calibration_of(analysis, assessment),
            promise=promise_of(analysis, assessment, figures, told),
            fingerprint=told.method.fingerprint,
            levers=self._levers_of(rule),
            profile=Profile.of(
                rule, sample.named, sample.weights, float(sample.heads.sum()), unscored=self._unscored
            )
            if profiled
            else None,
            study=self._study,
        )

    @property
    def _unscored(self) -> float:
        """The share of rows that were left out for a blank feature, of those that were otherwise usable."""
        tally = self.analysis.census.tally
        reasons = {f"{name} is blank" for name in self.analysis.settings.features}
        lost = sum(
            rows for (reason, split, _), rows in tally.left_out.items() if split == 0 and reason in reasons
        )
        used = tally.rows(held_out=False) + tally.rows(held_out=True)
        return lost / (lost + used) if lost >= SMALLEST_CELL else 0.0

    def _as_read(self, name: str, term: Term) -> Term:
        """The term with what the table showed of its feature."""
        table, census, key = self.analysis.table, self.analysis.census, field_key(name)
        update: dict[str, object] = {
            "types": census.types[key],
            "percent_signs": key in table.parts[0].in_percent,
        }
        values = self.analysis.assessor.population.sample.named[name]
        if not isinstance(term, Categorical):
            update["flag"] = _is_flag(values)
        else:
            update["blank_share"] = round(float(np.isnan(values).mean()), 3)
            listed, common = set(map(fold, term.labels)), set(census.common_labels(name))
            update["known"] = sorted(common - listed)
            update["complete"] = (
                name not in census.tally.forgetful and not set(+census.tally.labels[name]) - common - listed
            )
        return term.model_copy(update=update)

    @cached_property
    def _study(self) -> dict[str, Any]:
        study = public_settings(self.analysis)
        study.get("data", {}).pop("path", None)
        # JSON has no infinity, so the largest float stands for an open end.
        for feature in study["features"].values():
            feature |= {
                key: np.nan_to_num(feature[key]).tolist() for key in ("clip", "range") if key in feature
            }
        return study

    @cached_property
    def _inputs(self) -> dict[str, Input]:
        census = self.analysis.census
        return {
            name: Input.of(
                census.fitted.sample.named[each.column],
                (-float(below), float(highest)),
                each.special,
                each.stated_range,
            )
            for (name, each), (highest, below) in zip(
                census.layout.inputs.items(), census.tally.extremes, strict=True
            )
        }

    @cached_property
    def _levers(self) -> dict[str, Lever]:
        assessor, baseline = self.analysis.assessor, self.analysis.baseline
        assumed, columns, edges = assessor.assumptions, assessor.coordinates.columns, baseline.response.edges
        numbers = {column.owner: at for at, column in enumerate(columns.columns) if not column.cells}
        features, sample = self.analysis.census.features, assessor.population.sample
        return {
            name: Lever.of(
                sample.named[name],
                better="lower" if assumed.better[at] < 0 else "higher",
                inverse_cost=assumed.mean_inverse_costs[at],
                desirability=assumed.desirability[at],
                standard_deviation=columns.scale[at] * baseline.moments.scale[at],
                causes={cause: edges[other, at] for cause, other in numbers.items() if edges[other, at]}
                if edges[:, at].any()
                else {},
                stated_range=features[name].range,
                stated_step=features[name].step,
                special=features[name].special,
            )
            for name, at in numbers.items()
        }

    def _levers_of(self, rule: Rule) -> dict[str, Lever]:
        """Today's points may leave some of the study's features out."""
        return {
            name: lever.model_copy(
                update={
                    "causes": {cause: each for cause, each in lever.causes.items() if cause in rule.features}
                }
            )
            for name, lever in self._levers.items()
            if name in rule.features
        }


def _form_of(rule: Rule) -> Form:
    if TODAY in rule.features:
        return "adjusted"
    return "scorecard" if any(isinstance(term, Binned) for term in rule.features.values()) else "linear"


def _is_flag(values: Floats) -> bool:
    zeros, ones = values == 0, values == 1
    return bool(zeros.any() and ones.any() and (zeros | ones | np.isnan(values)).all())
