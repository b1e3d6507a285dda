"""One rule of a study's results: its figures, and the means to score with it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.production.saved import SavedRule
from fairstakes.report import document
from fairstakes.report.document import Document

if TYPE_CHECKING:
    import pandas as pd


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

    @classmethod
    def of(cls, saved_rule: SavedRule, figures: document.Rule, told: Document) -> Self:
        """From the `saved_rule`, its `figures`, and the results that they are `told` in."""
        limits, rule = [split.gap_high for split in figures.splits], np.array(figures.coefficients)
        rule.flags.writeable = False
        return cls(
            gap=figures.gap,
            gap_at_most=None if None in limits else max(limit or 0.0 for limit in limits),
            approval_ratio=figures.approval_ratio,
            performance=figures.performance,
            target_met=bool(figures.meets_target),
            rule=rule,
            tolerance=figures.gap if figures.tolerance is None else figures.tolerance,
            saved_rule=saved_rule,
            figures=figures,
            _document=told,
        )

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
        table = pd.DataFrame(
            {"split": split.name, "group": name}
            | protected(group)
            | {f"baseline_{key}": value for key, value in protected(before.groups[name]).items()}
            | group.model_dump(exclude={"approval_rate", "effort"})
            | own.model_dump(include={"gap", "approval_ratio"})
            for split, own, before in splits
            for name, group in own.groups.items()
            if group.effort
        )
        return table.astype(dict.fromkeys(table.columns[2:], float))
