"""Run suites, and rewrite their sections of docs/benchmarks.md."""

import importlib
import inspect
import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import ROOT, Row

SUITES = {
    "frontier": "The frontier",
    "svm": "The fair SVM",
    "parity": "Thresholds and audit",
    "scale": "Large files",
    "commands": "Commands and the effort-fair estimator",
    "welfare": "Welfare",
    "paper": "Bounds, simulation and figures",
    "report": "The report",
}
LIBRARIES = [
    "numpy",
    "scipy",
    "duckdb",
    "pyarrow",
    "pandas",
    "scikit-learn",
    "clarabel",
    "cvxpy",
    "fairlearn",
    "rehline",
    "altair",
    "typer",
    "rich",
]
PAGE = ROOT / "docs" / "benchmarks.md"
HEADER = (
    "| Task | fairstakes | Peer | Peer's time | Speed-up | Target | Note |\n|---|--:|---|--:|--:|--:|---|"
)
MISSED = "**missed**"


def seconds(amount: float | None) -> str:
    if amount is None:
        return ""
    return (
        f"{amount:,.1f} s" if amount >= 10 else f"{amount:.3g} s" if amount >= 1 else f"{amount * 1e3:.3g} ms"
    )


def line(row: Row) -> str:
    ratio = "" if row.ratio is None else f"{row.ratio:,.{0 if row.ratio >= 20 else 1}f}×"
    target = ((f"{row.target:g}× " if row.target else "") + MISSED * row.falls_short).strip()
    cells = (row.task, seconds(row.ours), row.peer, seconds(row.theirs), ratio, target, row.note)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def section(name: str) -> str:
    suite = importlib.import_module(f"benchmarks.{name}")
    lines = []
    for row in suite.run():
        lines.append(line(row))
        print(lines[-1], flush=True)
    return f"{inspect.getdoc(suite)}\n\n{HEADER}\n" + "\n".join(lines) + "\n\n"


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores, {platform.system()}"


def sections_on_page() -> dict[str, str]:
    _, *parts = re.split(
        r"^## (.*)\n\n", PAGE.read_text(encoding="utf-8") if PAGE.exists() else "", flags=re.M
    )
    return dict(zip(parts[::2], parts[1::2], strict=True))


def write_page(sections: dict[str, str]) -> None:
    shown = {title: sections[title].rstrip() for title in SUITES.values() if title in sections}
    missed = [row for text in shown.values() for row in text.splitlines() if MISSED in row]
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    parts = [
        "# Benchmarks",
        "`make bench` runs every comparison side by side, checks that the answers agree, and writes this page. "
        '`make bench SUITES="frontier svm"` runs some of them. Rows on public data need its folder in '
        "`FAIRSTAKES_DATA`; all other data is simulated. A time is the best of the runs made.",
        f"Measured on {hardware()}, with Python {platform.python_version()}, {versions}.",
        "## Targets missed",
        "\n".join([HEADER, *missed]) if missed else "None.",
        *(f"## {title}\n\n{text}" for title, text in shown.items()),
    ]
    PAGE.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"No suite is called {sorted(unknown)}. The suites are {list(SUITES)}.")
    for name in sys.argv[1:] or SUITES:
        measured = section(name)
        write_page(sections_on_page() | {SUITES[name]: measured})
