"""Writing decisions to a CSV."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairstakes.errors import InputError
from fairstakes.outputs import FORMULA_START, replacing
from fairstakes.production.saved import load_rule
from fairstakes.production.scoring import Scoring, open_applicants


def write_decisions(
    rule_path: Path,
    data: Sequence[Path],
    out: Path,
    progress: Callable[[str], None],
    *,
    allow_blanks: bool = False,
    **reading: Any,
) -> tuple[Counter[str], list[str]]:
    """Returns how many rows got each decision, and any cautions about the applicants as a whole."""
    if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".zip", ".tsv"):
        raise InputError(f"--out {out}: decisions are written as CSV. End the name with .csv.")
    rule = load_rule(rule_path)
    table = open_applicants(rule, tuple(data), **reading)
    scoring = Scoring(rule, table, allow_blanks=allow_blanks)
    with (
        replacing([out], [rule_path, *table.paths]) as (draft,),
        pyarrow.csv.CSVWriter(str(draft), scoring.schema) as writer,
    ):
        for batch in scoring.batches():
            writer.write(pa.record_batch(list(map(kept_as_text, batch.columns)), schema=scoring.schema))
            progress(f"Scoring: {scoring.counts.total():,} rows")
    return scoring.counts, scoring.cautions


def kept_as_text(column: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts like a formula, quoted or not. A leading apostrophe stops it."""
    if column.type != pa.string():
        return column
    starts = pc.unique(pc.utf8_slice_codeunits(column, 0, 1))
    if not pc.any(pc.match_substring_regex(starts, FORMULA_START)).as_py():
        return column
    numbers = pc.match_substring_regex(column, r"^-\d+$")
    return pc.if_else(numbers, column, pc.replace_substring_regex(column, FORMULA_START, r"'\1"))
