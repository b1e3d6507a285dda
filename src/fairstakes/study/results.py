"""What a study returns, and the files that it writes."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.csv

from fairstakes.arrays import Floats
from fairstakes.effort.frontier import Frontier
from fairstakes.effort.game import Game
from fairstakes.outputs import replacing
from fairstakes.production.decision_file import kept_as_text
from fairstakes.production.saved import SavedRule
from fairstakes.report import document
from fairstakes.report.document import Document, Rows

if TYPE_CHECKING:
    import pandas as pd

    from fairstakes.charts.style import Chart


@dataclass(frozen=True, eq=False)
class AssessedRule:
    """One rule of a study: today's, the unconstrained one, or the chosen one.

    Attributes
    ----------
    gap : float
        The incentive gap in the worst split, at equal strength.
    gap_at_most : float or None
        Its upper confidence limit; None without `confidence`, or where the data sets none.
    approval_ratio : float or None
        The lowest group's approval rate over the highest, in the worst split.
    performance : float or None
        AUC or R², on the held-out rows if there are any.
    target_met : bool
        Whether it meets the study's target.
    rule : numpy.ndarray
        Its slope on each of the game's features, per standard deviation. For a bent score, its linear fit's.
    tolerance : float
        Its place on the paper's frontier, or else its gap.
    """

    gap: float
    gap_at_most: float | None
    approval_ratio: float | None
    performance: float | None
    target_met: bool
    rule: Floats = field(repr=False)
    tolerance: float = field(repr=False)
    saved_rule: SavedRule = field(repr=False)
    figures: document.Rule = field(repr=False)
    _document: Document = field(repr=False)

    def score(self, frame: Any) -> "pd.DataFrame":
        """Decide on a table of applicants with this rule.

        Parameters
        ----------
        frame
            A pandas, Polars or Arrow frame, or the path of a file.

        Returns
        -------
        pandas.DataFrame
            As `SavedRule.score` gives it.
        """
        return self.saved_rule.score(frame)

    def to_frame(self) -> "pd.DataFrame":
        """Who is helped and who is harmed.

        Returns
        -------
        pandas.DataFrame
            A row for each compared group of each split: its approval rate, worthwhile effort, distance to
            approval and approval rate after people respond, each beside the baseline's; its gains, losses and
            error rates; and its split's incentive gap and approval ratio.
        """
        import pandas as pd

        def protected(group: document.GroupFigures) -> dict[str, float | None]:
            assert group.effort
            return {
                "approval_rate": group.approval_rate,
                "worthwhile_effort": group.effort.worthwhile,
                "distance": group.effort.distance,
                "approval_after_response": group.effort.approval_after_response,
            }

        splits = zip(self._document.splits, self.figures.splits, self._document.baseline.splits, strict=True)
        return pd.DataFrame(
            {"split": split.name, "group": name}
            | protected(group)
            | {f"baseline_{key}": value for key, value in protected(before.groups[name]).items()}
            | group.model_dump(exclude={"approval_rate", "effort"})
            | own.model_dump(include={"gap", "approval_ratio"})
            for split, own, before in splits
            for name, group in own.groups.items()
            if group.effort
        )


@dataclass(frozen=True, eq=False, repr=False)
class AuditResults:
    """What `Study.audit` found. Printing it gives the verdict.

    Attributes
    ----------
    today : AssessedRule or None
        Today's rule; None in a run of a study that has no [scorecard].
    document : Document
        What `results.json` holds.
    """

    document: Document
    today: AssessedRule | None
    _inputs: tuple[Path, ...]

    def __repr__(self) -> str:
        findings = self.document.findings
        alerts, cautions = ([f.text for f in findings if f.level == level] for level in ("alert", "caution"))
        return "\n".join([*alerts, *self.document.verdict, *cautions])

    @property
    def rows(self) -> Rows:
        """The numbers of rows `read`, `used`, `fitted` and `held_out`, and those `left_out` by reason and group."""
        return self.document.rows

    def plot(self, name: str = "trade-off") -> "Chart":
        """One of the report's charts.

        Parameters
        ----------
        name
            Such as "approvals" or "effort". An unknown name is an error that lists those on offer.

        Returns
        -------
        altair.Chart
        """
        from fairstakes.report.plots import chart

        return chart(self.document, name)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the files of the run or the audit. Earlier ones stay whole if any cannot be written.

        Parameters
        ----------
        folder
            Where to write them. It is made if it does not exist.

        Returns
        -------
        list of pathlib.Path
            The files, the report first.
        """
        texts = self._files()
        paths = [Path(folder, name) for name in texts]
        with replacing(paths, self._inputs) as drafts:
            for draft, text in zip(drafts, texts.values(), strict=True):
                draft.write_text(text, encoding="utf-8", newline="")
        return paths

    def _files(self) -> dict[str, str]:
        # An audit has names of its own, so that it never sits beside a rule that another run wrote.
        return dict(zip(("audit.html", "audit.json"), self._page_and_figures(), strict=True))

    def _page_and_figures(self) -> tuple[str, str]:
        from fairstakes.report.page import render

        return render(self.document), self.document.model_dump_json(indent=1)


@dataclass(frozen=True, eq=False, repr=False)
class Results(AuditResults):
    """What `Study.run` found. Printing it gives the verdict.

    Attributes
    ----------
    chosen, unconstrained, today : AssessedRule
        The rule to ship, the most accurate rule of its form, and today's rule or None.
    frontier : Frontier
        The effort paper's frontier for the fitted game, between the groups of the first split.
    document : Document
        What `results.json` holds.
    """

    chosen: AssessedRule
    unconstrained: AssessedRule
    frontier: Frontier
    _read_held_out: Callable[[], list[str]]

    @property
    def game(self) -> Game:
        """The effort paper's game, as fitted."""
        return self.frontier.game

    @property
    def saved_rule(self) -> SavedRule:
        """What `rule.json` holds."""
        return self.chosen.saved_rule

    @cached_property
    def held_out(self) -> list[str]:
        """The ids of the held-out rows, as `score` writes them. The table is read again to list them."""
        return self._read_held_out()

    def save_held_out(self, path: str | PathLike[str]) -> None:
        """List the ids of the held-out rows, so that the report's counts can be checked.

        Parameters
        ----------
        path
            The CSV file to write, with one column, `id`.
        """
        with replacing([Path(path)], self._inputs) as (draft,):
            pyarrow.csv.write_csv(
                pa.table({"id": kept_as_text(pa.array(self.held_out, pa.string()))}), str(draft)
            )

    def to_frame(self) -> "pd.DataFrame":
        """The rules that could ship, as in `frontier.csv`.

        Returns
        -------
        pandas.DataFrame
            A row for each, from the least changed to the fairest. `fairness.pick` takes a row's position.
        """
        import pandas as pd

        return pd.DataFrame(self._frontier_rows())

    def _files(self) -> dict[str, str]:
        rows, table = self._frontier_rows(), io.StringIO()
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
        texts = *self._page_and_figures(), table.getvalue(), self.saved_rule.model_dump_json(indent=2)
        return dict(zip(("report.html", "results.json", "frontier.csv", "rule.json"), texts, strict=True))

    def _frontier_rows(self) -> list[dict[str, Any]]:
        # Users' names come after a prefix, so that a spreadsheet never takes one for a formula.
        told = self.document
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
