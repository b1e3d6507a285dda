"""Reading a rule saved in format 1: a linear rule, with one 0/1 feature for each category."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fairstakes.production.contents import Calibration, Promise, SplitPromise
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Categorical, Linear, Term
from fairstakes.schema import Finite, Positive, Reading, Section, validated


class _Feature(Section):
    """Adds `points · (value − mean)` to the score, summed over its categories if it has any."""

    value: str | None = None
    categories: list[str] | None = None
    clip: Annotated[list[Finite], Field(min_length=2, max_length=2)] | None = None
    fill: Finite | None = None
    # The other labels that the study saw; None if they were too many to list.
    baseline: list[str] | None = None
    points: list[Finite]
    means: list[Finite]
    # A number's standard deviation, and how far from its mean it may be and still be scored.
    spread: Positive | None = None
    reach: Positive | None = None
    percent_signs: bool = False

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if not len(self.points) == len(self.means) == len(self.categories or [None]):
            raise ValueError("needs points and a mean for the feature, or for each of its categories")
        return self

    def earned(self, values: list[float]) -> float:
        # Added in order, as format 1 did, so that a score on the cut-off stays on it. `sum` is more exact.
        total = 0.0
        for value, mean, points in zip(values, self.means, self.points, strict=True):
            total += (value - mean) * points
        return total

    def term(self, name: str) -> Term:
        count = len(self.points)
        shared: dict[str, Any] = {
            "value": self.value or name,
            "percent_signs": self.percent_signs,
            "blank": None if self.fill is None else self.earned([self.fill] * count),
        }
        if self.categories:
            return Categorical(
                labels=self.categories,
                points=[self.earned([at == label for at in range(count)]) for label in range(count)],
                other=self.earned([0] * count),
                known=self.baseline or [],
                complete=self.baseline is not None,
                **shared,
            )
        (slope,), (mean,) = self.points, self.means
        limits: dict[str, Any] = (
            {"lowest": mean - self.reach, "highest": mean + self.reach} if self.reach and slope else {}
        )
        seen = Input(mean=mean, standard_deviation=self.spread if slope else None, **limits)
        return Linear(slope=slope, centre=mean, clip=self.clip, seen=seen, **shared)


class _Promise(Section):
    objective: str
    discrepancy: str
    target: str
    value: float
    confidence: float | None
    target_met: bool
    groups: list[str]
    gap: float
    gap_at_most: float | None
    approval_rate: float

    def current(self) -> Promise:
        split = SplitPromise(
            name="groups",
            approval_ratio=None,
            approval_ratio_at_least=None,
            **self.model_dump(include={"groups", "gap", "gap_at_most"}),
        )
        kept = self.model_dump(include=set(Promise.model_fields))
        return Promise(
            targets={self.target: self.value}, performance=None, strength=None, splits=[split], **kept
        )


class _Rule(Section):
    format: Literal[1]
    written_by: str
    id: str | None
    reading: Reading
    features: dict[str, _Feature] = Field(min_length=1)
    cut_off: Finite
    calibration: Calibration
    promise: _Promise
    fingerprint: str


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """The fields of the same rule in the current format."""
    old = validated(_Rule, content)
    return dict(old) | {
        "format": 2,
        "form": "linear",
        "features": {name: feature.term(name) for name, feature in old.features.items()},
        "inputs": {},
        "promise": old.promise.current(),
    }
