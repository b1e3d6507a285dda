"""docs/benchmarks.md, written from results.csv: a few rows for each topic, and every target that is missed."""

import platform
import re
from dataclasses import dataclass
from importlib.metadata import distributions

from benchmarks import results
from benchmarks.harness import ROOT, SECONDS, Row


@dataclass(frozen=True)
class Topic:
    title: str
    text: str
    # For each suite, a pattern that finds the rows to show in "task | peer". None shows no row.
    shown: dict[str, str | None]


HEADLINE = "headline"
TOPICS = [
    Topic(
        "On Adult",
        "Held-out figures, with every rule cut at the same rate. An approval ratio is the lowest group's rate "
        "over the highest, so 1 is equal. An incentive gap of 0 is equal. fairlearn's rule decides by lottery.",
        {HEADLINE: ""},
    ),
    Topic(
        "Accuracy at the same approval rate and ratio",
        "fairlearn is `ExponentiatedGradient`, on logistic regression or on the trees. Ours is asked for the rate and "
        "ratio that the peer reached. *Protected* is our default; *approvals alone* is the peer's job. A note gives "
        "two standard errors, and then ours and the peer's held-out ratios and rates.",
        {
            "fair_rules": r"(Linear, .*Adult|Scorecard, protected, (Adult|Taiwan)).*fairlearn|alone.*dropping",
            "adjusted": r"protected|the trees alone",
        },
    ),
    Topic(
        "Scorecards",
        "Held-out AUC of the unconstrained card, against optbinning at its defaults and InterpretML's additive model.",
        {"scorecards": r"^Scorecard, (Adult|Taiwan|mean)"},
    ),
    Topic(
        "Speed of choosing a rule",
        "Commands and their peers start cold; calls from Python leave imports out. Ours traces a whole path of "
        "rules, where a peer fits one.",
        {
            "commands": r"on Adult.*\| .",
            "fair_rules": r"\.fit`",
            "scorecards": r"The unconstrained card|`Study.run`",
            "adjusted": r"`Study.run`",
        },
    ),
    Topic(
        "Large and wide tables",
        "Whole commands on simulated tables, with their peak memory.",
        {"scale": r"^`(run|audit)`.*Parquet", "wide": ""},
    ),
    Topic(
        "A rule in use",
        "Times for advice are for each refused applicant.",
        {
            "scoring": r"`decide`, scorecard.*frame|`score`, scorecard",
            "advice": r"^Scorecard, .*(milp|optbinning)",
            "monitoring": r"^Stability",
            "report": None,
        },
    ),
    Topic(
        "The papers' methods",
        "A frontier is 100 tolerances, and an SVM path 20.",
        {
            "frontier": r"^(Two-group|Many-group ℓ1) frontier",
            "svm": r"Adult",
            "parity": r"equalized_odds, Adult by sex|`audit`.*Adult by sex",
            "welfare": r"`planner_allocation`, 30,000",
            "paper": None,
        },
    ),
]
SUITES = list(dict.fromkeys(suite for topic in TOPICS for suite in topic.shown))
PATH = ROOT / "docs" / "benchmarks.md"
_LIBRARIES = "numpy scipy duckdb scikit-learn fairlearn optbinning interpret-core clarabel cvxpy rehline"
_HEADER = (
    "| Task | fairstakes | Peer | Peer's figure | Our lead | Target | Note |\n|---|--:|---|--:|--:|--:|---|"
)
_METHOD = """\
`make bench` runs every suite, keeps each row in [results.csv](../benchmarks/results.csv), and writes this page from
that file. `make bench SUITES="scorecards svm"` runs some of them. Adult and Taiwan need their folder in
`FAIRSTAKES_DATA`. Each suite's file opens with its method.

Ours and the peer run one after the other, on the same data. A time is the best of the runs made, and a slow one is
run once. Our lead is the peer's time over ours, or our AUC or accuracy less the peer's. Whether promises hold in the
population is measured in [confidence.md](confidence.md), and what an unedited draft gives up by
[drafts.py](../benchmarks/drafts.py)."""


def line(row: Row) -> str:
    target = "" if row.target is None else f"{row.target:g}×" if row.measure == SECONDS else f"{row.target:g}"
    return _cells(
        row.task if row.measure == SECONDS else f"{row.task}: {row.measure}",
        _figure(row.ours, row.measure),
        row.peer,
        _figure(row.theirs, row.measure),
        _lead(row),
        (target.replace("-", "−") + " **missed**" * row.falls_short).strip(),
        row.note,
    )


def write() -> None:
    rows = results.rows_by_suite()
    missed = [row for suite in SUITES for row in rows.get(suite, ()) if row.falls_short]
    installed = {each.name.replace("_", "-"): each.version for each in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in _LIBRARIES.split() if name in installed)
    parts = [
        "# Benchmarks",
        _METHOD,
        *(_section(topic, rows) for topic in TOPICS),
        "## Targets missed",
        _table(missed) or "None.",
        "## Hardware",
        f"{'; '.join(results.machines())}. {platform.system()}, Python {platform.python_version()}, {versions}.",
    ]
    PATH.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _section(topic: Topic, rows: dict[str, list[Row]]) -> str:
    shown = [
        row
        for suite, pattern in topic.shown.items()
        for row in rows.get(suite, ())
        if pattern is not None and re.search(pattern, f"{row.task} | {row.peer}")
    ]
    links = (
        f"[{suite}](../benchmarks/{suite}.py)" + " (not run)" * (suite not in rows) for suite in topic.shown
    )
    table = _by_rule(shown) if HEADLINE in topic.shown else _table(shown)
    return "\n\n".join(filter(None, [f"## {topic.title}", topic.text, table, f"Method: {', '.join(links)}."]))


def _table(rows: list[Row]) -> str:
    return "\n".join([_HEADER, *map(line, rows)]) if rows else ""


def _by_rule(rows: list[Row]) -> str:
    """A line for each task, and a column for each measure."""
    measures = list(dict.fromkeys(row.measure for row in rows))
    figures = {(row.task, row.measure): f"{row.ours:.3f}" for row in rows if row.ours is not None}
    lines = [
        _cells(task, *(figures.get((task, measure), "–") for measure in measures))
        for task in dict.fromkeys(row.task for row in rows)
    ]
    return "\n".join([_cells("Rule", *measures), "|---|" + "--:|" * len(measures), *lines]) if rows else ""


def _cells(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _figure(amount: float | None, measure: str) -> str:
    if amount is None:
        return ""
    if measure != SECONDS:
        return f"{amount:.4f}"
    return (
        f"{amount:,.1f} s" if amount >= 10 else f"{amount:.3g} s" if amount >= 1 else f"{amount * 1e3:.3g} ms"
    )


def _lead(row: Row) -> str:
    if row.lead is None:
        return ""
    if row.measure != SECONDS:
        return f"{row.lead:+.4f}".replace("-", "−")
    return f"{row.lead:,.{0 if row.lead >= 20 else 1 if row.lead >= 2 else 2}f}×"
