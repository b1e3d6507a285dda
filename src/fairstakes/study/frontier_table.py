"""The rules that could ship, a row for each: what `frontier.csv` holds."""

import csv
import io
from typing import Any

from fairstakes.report.document import Document


def frontier_rows(told: Document) -> list[dict[str, Any]]:
    # Users' names come after a prefix, so that a spreadsheet never takes one for a formula.
    names = [feature.name for feature in told.features]
    prefixes = [f"{split.name} = " * (len(told.splits) > 1) for split in told.splits]
    return [
        rule.model_dump(include={"tolerance", "loss", "duality_gap", "gap"})
        | max(rule.splits, key=lambda split: split.gap).model_dump(
            include={"gap_low", "gap_high", "reduction"}
        )
        | {"auc" if told.metric == "AUC" else "r2": rule.performance, "chosen": at == told.chosen}
        | rule.model_dump(include={"approval_rate", "approval_ratio", "meets_target"})
        | {
            f"approval_rate: {prefix}{name}": group.approval_rate
            for prefix, split in zip(prefixes, rule.splits, strict=True)
            for name, group in split.groups.items()
        }
        | {f"coefficient: {name}": value for name, value in zip(names, rule.coefficients, strict=True)}
        | {f"points: {name}": value for name, value in zip(names, rule.points, strict=True)}
        for at, rule in enumerate(told.frontier)
    ]


def frontier_csv(told: Document) -> str:
    rows, table = frontier_rows(told), io.StringIO()
    writer = csv.DictWriter(table, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()
