"""Streaming a file through a saved rule, into a CSV of decisions."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairstakes.errors import InputError
from fairstakes.outputs import FORMULA_START, replacing
from fairstakes.study.scoring.rule import load_rule


def write_decisions(
    rule_path: Path, data: Sequence[Path], out: Path, progress: Callable[[str], None], **reading: Any
) -> tuple[Counter[str], list[str]]:
    """Returns how many rows got each decision, and any cautions about the applicants as a whole."""
    if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".zip", ".tsv"):
        raise InputError(f"--out {out}: decisions are written as CSV. End the name with .csv.")
    rule = load_rule(rule_path)
    table, drift = rule.open(tuple(data), **reading), rule.drift()
    counts: Counter[str] = Counter()
    with (
        replacing([out], [rule_path, *table.paths]) as (draft,),
        pyarrow.csv.CSVWriter(str(draft), rule.schema) as writer,
    ):
        for batch in rule.decide(table, drift):
            writer.write(
                pa.record_batch([_kept_as_text(column) for column in batch.columns], schema=rule.schema)
            )
            counts.update(
                {row["values"]: row["counts"] for row in batch["decision"].value_counts().to_pylist()}
            )
            progress(f"Scoring: {counts.total():,} rows")
    return counts, drift.cautions()


def _kept_as_text(column: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts like a formula, quoted or not. A leading apostrophe stops it."""
    if column.type != pa.string():
        return column
    starts = pc.unique(pc.utf8_slice_codeunits(column, 0, 1))
    if not pc.any(pc.match_substring_regex(starts, FORMULA_START)).as_py():
        return column
    numbers = pc.match_substring_regex(column, r"^-\d+$")
    return pc.if_else(numbers, column, pc.replace_substring_regex(column, FORMULA_START, r"'\1"))
