"""What a study returns, and the files that it writes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

import pyarrow as pa
import pyarrow.csv

from fairstakes.effort.frontier import Frontier
from fairstakes.effort.game import Game
from fairstakes.outputs import replacing
from fairstakes.production.decision_file import kept_as_text
from fairstakes.production.saved import SavedRule
from fairstakes.report.document import Document, Rows
from fairstakes.report.sentences import worries
from fairstakes.study.assessed_rule import AssessedRule
from fairstakes.study.frontier_table import frontier_csv, frontier_rows

if TYPE_CHECKING:
    import pandas as pd

    from fairstakes.charts.style import Chart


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
        return "\n".join([*self.document.verdict, *(finding.text for finding in worries(self.document))])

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
        return cast(Game, self.frontier.game)

    @property
    def saved_rule(self) -> SavedRule:
        """What `rule.json` holds."""
        return self.chosen.saved_rule

    @cached_property
    def held_out(self) -> list[str]:
        """The ids of the held-out rows, as `score` writes them. The table is read again to list them.

        A row with a blank id is not listed. With `data.count`, people are numbered from 1 in the table's order.
        """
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

        table = pd.DataFrame(frontier_rows(self.document))
        return table.astype(dict.fromkeys(table.columns[table.isna().all()], float))

    def _files(self) -> dict[str, str]:
        texts = (
            *self._page_and_figures(),
            frontier_csv(self.document),
            self.saved_rule.model_dump_json(indent=2),
        )
        return dict(zip(("report.html", "results.json", "frontier.csv", "rule.json"), texts, strict=True))
