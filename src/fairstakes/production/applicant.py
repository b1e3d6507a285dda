"""Deciding on one applicant, with the reader and the reasons prepared once."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairstakes.production.contents import RuleContents
from fairstakes.production.deciding import APPROVE, NOT_SCORED, REFUSE, Decided, decide_batch
from fairstakes.rule.notices import Reasons
from fairstakes.rule.reading import term_fields
from fairstakes.table.record import RecordReader


class Decider:
    def __init__(self, rule: RuleContents) -> None:
        self._rule = rule
        self._reader = RecordReader(term_fields(rule.features), rule.reading.model_dump())
        self._reasons = Reasons(rule.features, rule.decimals)

    def decide(self, applicant: Mapping[str, Any]) -> dict[str, Any]:
        decided, calibration = decide_batch(self._rule, self._reader.read(applicant)), self._rule.calibration
        scored, approved, remark = decided.scored[0], decided.approved[0], decided.remarks.positions[0]
        refused = scored and not approved
        return {
            "score": decided.scores.item() if scored else None,
            calibration.column: calibration.expected(decided.scores).item() if scored else None,
            "decision": REFUSE if refused else APPROVE if approved else NOT_SCORED,
            "reasons": self._reasons_of(decided) if refused else None,
            "problem": decided.remarks.texts[remark] if remark >= 0 else None,
        }

    def _reasons_of(self, decided: Decided) -> str:
        worst, *others = self._reasons.worst(decided.earned, decided.cells, np.array([0]))[:, 0].tolist()
        return self._reasons.first_phrase(worst) + "".join(map(self._reasons.later_phrase, others))
