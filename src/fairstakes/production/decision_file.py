"""Writing decisions, and advice, to CSV files."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairstakes.errors import InputError
from fairstakes.outputs import FORMULA_START, replacing
from fairstakes.production.advising import ADVICE, Advising
from fairstakes.production.saved import load_rule
from fairstakes.production.scoring import Scoring, open_applicants


def write_decisions(
    rule_path: Path,
    data: Sequence[Path],
    out: Path,
    progress: Callable[[str], None],
    *,
    advice: Path | None = None,
    allow_blanks: bool = False,
    **reading: Any,
) -> tuple[Counter[str], list[str]]:
    """Returns how many rows got each decision, and any cautions about the applicants as a whole."""
    for option, path, written in (("--out", out, "decisions are"), ("--advice", advice, "advice is")):
        if path and path.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".zip", ".tsv"):
            raise InputError(f"{option} {path}: {written} written as CSV. End the name with .csv.")
    if advice and advice.resolve() == out.resolve():
        raise InputError(f"--advice {advice} is also the file of decisions. Give each a name of its own.")
    rule = load_rule(rule_path)
    table = open_applicants(rule, tuple(data), **reading)
    scoring = Scoring(rule, table, allow_blanks=allow_blanks)
    files = [(out, scoring.schema, scoring.batches(), "Scoring")]
    if advice:
        files.append((advice, ADVICE, Advising(rule).batches(table), "Advising"))
    with replacing([path for path, *_ in files], [rule_path, *table.paths]) as drafts:
        for draft, (_, schema, batches, stage) in zip(drafts, files, strict=True):
            with pyarrow.csv.CSVWriter(str(draft), schema) as writer:
                for batch in batches:
                    writer.write(pa.record_batch(list(map(kept_as_text, batch.columns)), schema=schema))
                    progress(f"{stage}: {scoring.counts.total():,} rows")
    return scoring.counts, scoring.cautions


def kept_as_text(column: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts like a formula, quoted or not. A leading apostrophe stops it."""
    if column.type != pa.string() or not re.search(FORMULA_START, _first_bytes(column), re.MULTILINE):
        return column
    numbers = pc.match_substring_regex(column, r"^-\d+$")
    return pc.if_else(numbers, column, pc.replace_substring_regex(column, FORMULA_START, r"'\1"))


def _first_bytes(column: pa.Array) -> str:
    """The distinct bytes that the cells start with, one a line. Arrow's own slicing takes ten times as long."""
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset)
    starts = np.frombuffer(data or b"", np.uint8).take(ends[:-1][np.diff(ends) > 0])
    return "\n".join(map(chr, np.flatnonzero(np.bincount(starts))))
