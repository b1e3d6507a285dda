"""How well the score predicts the later outcomes, from a seeded sample of the rows that have one."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from fairstakes.assess.performance import Merit
from fairstakes.estimate.rows import Sample
from fairstakes.intake.counts import as_people
from fairstakes.intake.encoding import encode
from fairstakes.intake.fields import Layout
from fairstakes.intake.membership import group_fields
from fairstakes.production.deciding import APPROVE, REFUSE, Decided
from fairstakes.production.monitoring.alerting import Chance
from fairstakes.production.monitoring.monitor_record import Check, known
from fairstakes.report.formats import fixed
from fairstakes.rule.reading import field_key
from fairstakes.schema import SMALLEST_CELL
from fairstakes.settings import Data, Feature, Groups, Outcome, Settings
from fairstakes.table.labels import fold
from fairstakes.table.request import Batch, Coded

_BY_DECISION = Groups(by=["decision"])
_ROWS = 65_536


class Outcomes:
    """The rows are read as those of a study whose one feature is the score, and whose groups are the decisions."""

    def __init__(self, data: Data, outcome: Outcome) -> None:
        settings = Settings(data=data, outcome=outcome, groups=_BY_DECISION, features={"score": Feature()})
        self._layout, self._outcome, self._sample = Layout(settings, ("score",), {}), outcome, Sample(1)
        self._labels: set[str] = set()
        self._binary = outcome.favourable is not None
        self.notes: list[str] = []

    def add(self, part: int, name: str, batch: Batch, decided: Decided) -> None:
        (key,) = group_fields(_BY_DECISION, 0)
        columns = {
            own: column for own, column in batch.columns.items() if own.startswith(("data.", "outcome."))
        }
        columns |= {
            field_key("score"): decided.scores,
            key: Coded(decided.approved.astype(np.int32), [REFUSE, APPROVE]),
        }
        batch = replace(batch, columns=columns, inputs={})
        for people in as_people([batch], name, _ROWS) if self._layout.settings.data.count else [batch]:
            encoded = encode(self._layout, part, name, people)
            self._sample.add(encoded.fitted)
            if len(self._labels) <= 2:
                self._labels.update(fold(label) for label in +encoded.tally.outcomes)

    def checks(
        self, study: float | None, chance: Chance, approval_rate: float, max_drop: float
    ) -> list[Check]:
        """`chance` has the size of the rows that gave the study's figure. With no check, a note says why."""
        rows, outcome = self._sample.rows(), self._outcome
        fewest = (
            min(rows.heads @ rows.outcome, rows.heads @ (1 - rows.outcome))
            if self._binary
            else rows.heads.sum()
        )
        if len(self._labels) > 2 and not outcome.unfavourable:
            self.notes.append(
                f"Performance was not checked: {outcome.value} has more than two labels. Leave it blank where the "
                "outcome is not yet known."
            )
            return []
        if fewest < SMALLEST_CELL - 0.5:
            kinds = " of each kind" * self._binary
            self.notes.append(
                f"Performance was not checked: it needs ten scored people with an outcome{kinds}."
            )
            return []

        merit = Merit.performance(rows.named["score"], rows, binary=self._binary)
        error = float(np.linalg.norm(np.bincount(rows.people, merit.influence)))
        both = error * math.sqrt(1 + rows.heads.sum() / chance.study_size)
        limit = math.nan if study is None else study - max(max_drop, chance.z * both)
        approved = np.array([cell == ((fold(APPROVE),),) for cell in rows.cell_names])[rows.cells]
        if np.average(~approved, weights=rows.weights) < (1 - approval_rate) / 2:
            limit = math.nan
            self.notes.append(
                "Most refused applicants have no outcome. Any score performs worse among the approved alone, so "
                "performance raises no alert."
            )
        margin = NormalDist().inv_cdf(0.975) * error
        low, high = np.clip([merit.value - margin, merit.value + margin], 0, 1)
        metric = "AUC" if self._binary else "R²"
        said = f"The {metric} fell from {fixed(study)} in the study to {fixed(merit.value)}."
        figures = known(study=study, now=merit.value, low=low, high=high, limit=limit)
        return [Check(check="performance", alert=said if merit.value < limit else None, **figures)]
