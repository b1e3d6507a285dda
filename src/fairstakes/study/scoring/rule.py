"""The saved rule: all that is needed to score new applicants, as plain JSON."""

import json
import warnings
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field, model_validator

from fairstakes.arrays import Floats
from fairstakes.errors import InputError
from fairstakes.fitting.passes import in_threads
from fairstakes.fitting.rows import batch_size
from fairstakes.schema import Finite, Positive, Reading, Section, validated
from fairstakes.solvers.logistic import sigmoid
from fairstakes.study.features import Definition, column_names, feature_fields, feature_matrix, owners
from fairstakes.study.scoring.drift import Drift
from fairstakes.study.scoring.reasons import reasons_for
from fairstakes.table import request
from fairstakes.table.labels import fold
from fairstakes.table.opening import Table, open_table

if TYPE_CHECKING:
    import pandas as pd

FORMAT: Final = 1
_MOST_QUOTED = 20


class Term(Definition):
    """A feature adds `points · (value - mean)` to the score, summed over its categories if it has any."""

    fill: Finite | None = None
    # The other labels that the study saw. A label in neither list cannot be scored; None lets any through.
    baseline: list[str] | None = None
    points: list[Finite]
    means: list[Finite]
    # A number's standard deviation, and how far from its mean it may be and still be scored.
    spread: Positive | None = None
    reach: Positive | None = None
    # Whether the study's data wrote it with % signs.
    percent_signs: bool = False

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if not len(self.points) == len(self.means) == len(column_names("", self)):
            raise ValueError("needs points and a mean for the feature, or for each of its categories")
        return self


class Calibration(Section):
    """`intercept + slope · score` is the log-odds of a favourable outcome, or the expected outcome."""

    gives: Literal["log-odds", "outcome"]
    intercept: Finite
    slope: Finite


class Promise(Section):
    """What the study asked of the rule, and what it found."""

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


class SavedRule(Section):
    """Approves whoever scores above `cut_off`. It needs no group and no outcome."""

    format: Literal[1]
    written_by: str
    id: str | None
    reading: Reading
    features: dict[str, Term] = Field(min_length=1)
    cut_off: Finite
    calibration: Calibration
    promise: Promise
    fingerprint: str

    def __repr__(self) -> str:
        return f"SavedRule({len(self.features)} features, approves above {self.cut_off:.4g})"

    def score(self, frame: Any) -> "pd.DataFrame":
        """A row for each row of a pandas, Polars or Arrow frame, or of a file, in order. An index is kept."""
        table, drift = self.open((Path(frame),) if isinstance(frame, str | PathLike) else frame), self.drift()
        decisions: pd.DataFrame = pa.Table.from_batches(self.decide(table, drift), self.schema).to_pandas()
        for caution in drift.cautions():
            warnings.warn(caution, stacklevel=2)
        return decisions.set_axis(frame.index) if hasattr(frame, "set_axis") else decisions

    def open(self, data: Any, **reading: Any) -> Table:
        """Files or a frame, read as the study's data was, apart from the settings given here."""
        fields = feature_fields(self.features)
        if self.id:
            fields["id"] = request.Field(self.id, "text", "id")
        table = open_table(request.Source(data, **self.reading.model_dump() | reading), fields, lenient=True)
        means = {f"features.{name}": term.means[0] for name, term in self.features.items()}
        signed = [f"features.{name}" for name, term in self.features.items() if term.percent_signs]
        for part in table.parts:
            part.check_percentages(means, signed, "the study's data")
        return table

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(
            {
                "id": pa.string(),
                "score": pa.float64(),
                "probability" if self.calibration.gives == "log-odds" else "expected_outcome": pa.float64(),
                "decision": pa.string(),
                "reasons": pa.string(),
                "problem": pa.string(),
            }
        )

    def drift(self) -> Drift:
        terms = self.features.items()
        return Drift({name: term.points[0] * (term.spread or 0) for name, term in terms})

    def decide(self, table: Table, drift: Drift) -> Iterator[pa.RecordBatch]:
        """Decisions in the rows' order. With no id column, the id is the row's number, from 1."""

        def numbered() -> Iterator[tuple[int, request.Batch]]:
            done = 0
            for part in table.parts:
                for batch in part.batches(batch_size(len(owners(self.features)))):
                    yield done, batch
                    done += batch.size

        for decisions, earned in in_threads(lambda pair: self._decide(*pair), numbered()):
            drift.add(earned, len(decisions) - decisions["score"].null_count)
            yield decisions

    def _decide(self, done: int, batch: request.Batch) -> tuple[pa.RecordBatch, Floats]:
        """The decisions, and each feature's points in all over the rows scored."""
        earned = self._points_earned(batch)
        scores = earned.sum(axis=0)
        names = list(self.features)
        problems = self._problems(batch, earned)
        unscored = np.zeros(batch.size, dtype=bool) if problems is None else problems.astype(bool)
        approved = scores > self.cut_off
        expected = self.calibration.intercept + self.calibration.slope * scores
        columns = [
            batch.columns["id"]
            if self.id
            else pa.array(np.arange(1, batch.size + 1) + done).cast(pa.string()),
            pa.array(scores, mask=unscored),
            pa.array(sigmoid(expected) if self.calibration.gives == "log-odds" else expected, mask=unscored),
            pa.array(["refuse", "approve", "not scored"]).take(np.where(unscored, 2, approved)),
            reasons_for(earned, ~approved & ~unscored, names),
            pa.nulls(batch.size, pa.string()) if problems is None else pa.array(problems, pa.string()),
        ]
        return pa.record_batch(columns, schema=self.schema), earned.sum(axis=1, where=~unscored)

    def _problems(self, batch: request.Batch, earned: Floats) -> NDArray[np.object_] | None:
        """Why each row cannot be scored, or `None` if every row can."""
        found: list[tuple[Any, str]] = []
        for (name, term), points in zip(self.features.items(), earned, strict=True):
            if (blank := ~np.isfinite(points)).any():
                found.append((blank, f"{name} is blank"))
            if term.reach and (far := np.abs(points) > abs(term.points[0]) * term.reach).any():
                found.append((far, f"{name} is far outside the range that the study saw"))
            if term.baseline is not None:
                cells, known = (
                    batch.columns[f"features.{name}"],
                    {*map(fold, term.categories or ()), *term.baseline},
                )
                strange = [code for code, label in enumerate(cells.names) if fold(label) not in known]
                found += [
                    (
                        cells.codes == code,
                        f"{name} is {cells.names[code]!r}, a label that the study never saw",
                    )
                    for code in strange[:_MOST_QUOTED]
                ]
                if len(strange) > _MOST_QUOTED:
                    found.append(
                        (np.isin(cells.codes, strange), f"{name} has a label that the study never saw")
                    )
        if not found and not batch.problems:
            return None
        problems = np.full(batch.size, None, dtype=object)
        for rows, problem in reversed([*batch.problems.items(), *found]):
            problems[rows] = problem
        return problems

    def _points_earned(self, batch: request.Batch) -> Floats:
        """(features, rows), against the average fitted applicant."""
        terms = self.features.values()
        earned = feature_matrix(self.features, batch)
        with np.errstate(over="ignore", invalid="ignore"):
            earned -= np.concatenate([term.means for term in terms])[:, None]
            earned *= np.concatenate([term.points for term in terms])[:, None]
        ends = np.cumsum([len(term.points) for term in terms])
        return np.stack([columns.sum(axis=0) for columns in np.split(earned, ends[:-1])])


def load_rule(path: str | PathLike[str]) -> SavedRule:
    """The rule in a `rule.json` that `fairstakes run` wrote."""
    mend = "Give the rule.json that `fairstakes run` wrote."
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {mend}") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. {mend}") from None
    if not isinstance(content, dict) or (
        "cut_off" not in content and content.get("format", FORMAT) == FORMAT
    ):
        raise InputError(f"{path} is not a saved rule. {mend}")
    if isinstance(version := content.get("format"), int) and version > FORMAT:
        raise InputError(
            f"{path} has format {version}, from a newer fairstakes; this one reads up to {FORMAT}. Upgrade it."
        )
    try:
        return validated(SavedRule, content)
    except InputError as error:
        raise InputError(f"{path} has been changed or damaged. {error}") from None
