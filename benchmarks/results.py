"""results.csv: every row of every suite, as it was last measured, and the machine that measured it."""

import csv
import os
import platform
import re
from dataclasses import asdict
from pathlib import Path

from benchmarks.harness import ROOT, Row

PATH = ROOT / "benchmarks" / "results.csv"
UNFINISHED = "The `{}` suite did not finish"
_COLUMNS = ["suite", "task", "measure", "ours", "peer", "theirs", "target", "missed", "note", "machine"]
_FIGURES = ("ours", "theirs", "target")


def rows_by_suite() -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for record in _records():
        texts = {key: record[key] for key in ("task", "measure", "peer", "note")}
        figures = {key: float(record[key]) if record[key] else None for key in _FIGURES}
        found.setdefault(record["suite"], []).append(Row(**texts, **figures, missed=bool(record["missed"])))
    return found


def machines() -> list[str]:
    return sorted({record["machine"] for record in _records()})


def replace(suite: str, rows: list[Row]) -> None:
    """Put these rows in the place of the suite's earlier ones."""
    records = [record for record in _records() if record["suite"] != suite]
    for row in rows:
        figures = {key: f"{value:.5g}" for key in _FIGURES if (value := getattr(row, key)) is not None}
        missed = "yes" if row.falls_short else ""
        records.append(asdict(row) | figures | {"suite": suite, "missed": missed, "machine": _this_machine()})
    with PATH.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(records, key=lambda record: record["suite"]))


def _records() -> list[dict[str, str]]:
    with PATH.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _this_machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{named[1] if named else platform.processor()} with {os.cpu_count()} cores"
