"""What a study reads from its table, and the columns in which the rows then hold it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from fairstakes.assess.lineup import DECISION, PROFIT, WORTH
from fairstakes.errors import InputError
from fairstakes.intake.membership import group_fields
from fairstakes.rule.model import TODAY
from fairstakes.rule.reading import field_key
from fairstakes.schema import Reading
from fairstakes.settings import Settings
from fairstakes.table.opening import Table, open_table
from fairstakes.table.request import Field, Source

INCOME, LOAN = "welfare.income", "welfare.loan"
# What begins the name of a column that the rows hold only because an expression reads it.
INPUT = "(input) "
# The rows hold these beside the features, so no feature may have one's name.
CARRIED = (TODAY, DECISION, PROFIT, INCOME, LOAN, WORTH)


def open_study_table(settings: Settings, frame: Any, folder: Path) -> Table:
    """The frame if there is one, or else the study's files, whose paths count from `folder`."""
    data = settings.data
    if frame is None and not data.path:
        raise InputError("data.path is not given. Add it, or pass the data: --data FILE, or run(frame).")
    paths = tuple(folder / Path(path).expanduser() for path in data.path)
    source = Source(paths if frame is None else frame, **data.model_dump(include=set(Reading.model_fields)))
    where = Field(data.where, "condition", "data.where") if data.where else None
    return open_table(source, study_fields(settings), where=where)


def study_fields(settings: Settings) -> dict[str, Field]:
    data, outcome, today, welfare = settings.data, settings.outcome, settings.scorecard, settings.welfare
    profit = settings.decision.profit
    optional: list[tuple[str, object, Any]] = [
        ("data.holdout", data.holdout, "condition"),
        ("data.id", data.id, "text"),
        ("data.weight", data.weight, "number"),
        ("data.count", data.count, "number"),
        ("scorecard.decision", today and today.decision, "condition"),
        ("decision.profit.favourable", profit and profit.favourable, "number"),
        ("decision.profit.unfavourable", profit and profit.unfavourable, "number"),
        (INCOME, welfare and welfare.income, "number"),
        (LOAN, welfare and welfare.loan, "number"),
        (WORTH, welfare and welfare.weights, "number"),
    ]
    fields = {key: Field(value, kind, key) for key, value, kind in optional if isinstance(value, str)}
    if outcome:
        listed = (*(outcome.favourable or ()), *(outcome.unfavourable or ()))
        fields["outcome.value"] = Field(
            outcome.value, "label" if listed else "number", "outcome.value", keep=listed
        )
    if today and today.value:
        fields[field_key(TODAY)] = Field(today.value, "number", "scorecard.value")
    for split, groups in enumerate(settings.splits):
        fields |= group_fields(groups, split)
    for name, feature in settings.features.items():
        key, labels = field_key(name), tuple(feature.categories or ())
        setting = f"{key}.value" if feature.value else key
        fields[key] = Field(feature.value or name, "label" if labels else "number", setting, keep=labels)
    return fields


@dataclass(frozen=True)
class NumericInput:
    """A column of the table that a rule reads as numbers."""

    # Where the rows hold it.
    column: str
    special: tuple[float, ...]
    # The `range` of a feature that is this very column.
    stated_range: list[float] | None


@dataclass(frozen=True)
class Layout:
    """All that a worker needs to turn a batch into rows."""

    settings: Settings
    columns: tuple[str, ...]
    inputs: dict[str, NumericInput]

    @classmethod
    def of(cls, settings: Settings, table: Table) -> Self:
        today, welfare = settings.scorecard, settings.welfare
        present = {
            TODAY: today and today.value,
            DECISION: today and today.decision,
            PROFIT: settings.decision.profit,
            INCOME: welfare and welfare.income,
            LOAN: welfare and welfare.income,
            WORTH: welfare and (welfare.weights or "welfare" in settings.fairness.close),
        }
        columns = [*settings.features, *(name for name, given in present.items() if given)]
        inputs: dict[str, NumericInput] = {}
        for name in columns:
            feature = settings.features.get(name)
            value = (feature.value or name) if feature else today and today.value
            for read in table.inputs.get(field_key(name), ()):
                known = inputs.get(read, NumericInput(INPUT + read, (), None))
                special = tuple(dict.fromkeys([*known.special, *(feature.special if feature else ())]))
                if read == value:
                    inputs[read] = NumericInput(name, special, feature.range if feature else None)
                else:
                    inputs[read] = NumericInput(known.column, special, known.stated_range)
        return cls(
            settings, tuple(dict.fromkeys([*columns, *(each.column for each in inputs.values())])), inputs
        )
