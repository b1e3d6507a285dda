"""What a study returns, and the files that it writes."""

import csv
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairstakes.arrays import Floats
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.game import Game
from fairstakes.outputs import replacing
from fairstakes.report.document import Document, Rows
from fairstakes.study.scoring.rule import SavedRule

if TYPE_CHECKING:
    import pandas as pd

    from fairstakes.charts.style import Chart

FILES = ("report.html", "results.json", "frontier.csv", "rule.json")


@dataclass(frozen=True, eq=False)
class Chosen:
    """The rule to ship. `rule` is per standard deviation, rescaled to the unconstrained rule's length."""

    rule: Floats
    # Where it lies on `Results.frontier`.
    tolerance: float
    gap: float
    # The upper confidence limit; None without `confidence`, or where the data sets none.
    gap_at_most: float | None
    target_met: bool


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    frontier: Frontier
    chosen: Chosen
    # What `results.json` and `rule.json` hold.
    document: Document
    saved_rule: SavedRule
    _inputs: tuple[Path, ...] = field(default=())

    @property
    def game(self) -> Game:
        return self.frontier.game

    @property
    def rows(self) -> Rows:
        return self.document.rows

    def __repr__(self) -> str:
        findings = self.document.findings
        alerts, cautions = ([f.text for f in findings if f.level == level] for level in ("alert", "caution"))
        return "\n".join([*alerts, *self.document.verdict, *cautions])

    def to_frame(self) -> "pd.DataFrame":
        """The frontier, a row for each rule, as in `frontier.csv`."""
        import pandas as pd

        return pd.DataFrame(self._frontier_rows())

    def plot(self, name: str = "trade-off") -> "Chart":
        """One of the report's charts."""
        from fairstakes.report.plots import chart

        return chart(self.document, name)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the report, the results, the frontier and the rule. Earlier ones stay whole on a failure."""
        from fairstakes.report.page import render

        page, rows = render(self.document), self._frontier_rows()
        paths = [Path(folder, name) for name in FILES]
        with replacing(paths, self._inputs) as (report, results, frontier, rule):
            report.write_text(page, encoding="utf-8")
            results.write_text(self.document.model_dump_json(indent=1), encoding="utf-8")
            rule.write_text(self.saved_rule.model_dump_json(indent=2), encoding="utf-8")
            with frontier.open("w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
        return paths

    def _frontier_rows(self) -> list[dict[str, Any]]:
        # Users' names come after a prefix, so that a spreadsheet never takes one for a formula.
        document = self.document
        names = [feature.name for feature in document.features]
        plain = {"tolerance", "loss", "duality_gap", "gap", "gap_low", "gap_high", "reduction"}
        return [
            rule.model_dump(include=plain)
            | {"auc" if document.metric == "AUC" else "r2": rule.performance, "chosen": at == document.chosen}
            | rule.model_dump(include={"approval_rate", "approval_ratio"})
            | {f"approval_rate: {name}": outcome.approval_rate for name, outcome in rule.outcomes.items()}
            | {f"coefficient: {name}": value for name, value in zip(names, rule.coefficients, strict=True)}
            | {f"points: {name}": value for name, value in zip(names, rule.points, strict=True)}
            for at, rule in enumerate(document.frontier)
        ]
