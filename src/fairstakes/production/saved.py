"""The saved rule, and what can be done with it."""

import json
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fairstakes.errors import InputError
from fairstakes.production.advising import ADVICE, Advising
from fairstakes.production.applicant import Decider
from fairstakes.production.contents import Calibration, Promise, RuleContents, SplitPromise
from fairstakes.production.format_1 import migrated
from fairstakes.production.scoring import Scoring, open_applicants
from fairstakes.rule.notices import Reasons
from fairstakes.rule.points import points_table
from fairstakes.schema import validated

if TYPE_CHECKING:
    import pandas as pd

    from fairstakes.production.monitoring.monitored import Monitored

__all__ = ["Calibration", "Promise", "SavedRule", "SplitPromise", "load_rule"]

FORMAT = 2


class SavedRule(RuleContents):
    """A rule that is ready for use. It approves whoever scores above `cut_off`, and reads no group or outcome.

    `load_rule` opens one, and a study's results hold one as `saved_rule`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, fairstakes as fs
    >>> rng = np.random.default_rng(0)
    >>> frame = pd.DataFrame({"sex": rng.choice(["female", "male"], 2000), "years": rng.integers(0, 30, 2000)})
    >>> frame["repaid"] = rng.logistic(size=2000) < (frame.years - 10) / 5
    >>> tables = {"outcome": {"value": "repaid", "favourable": True}, "groups": {"by": ["sex"]}}
    >>> rule = fs.Study(tables | {"features": {"years": {}}}).run(frame).saved_rule
    >>> rule.score(pd.DataFrame({"years": [25, 2, -999]})).decision.tolist()
    ['approve', 'refuse', 'not scored']
    >>> rule.decide({"years": 2})["reasons"].startswith("years too low")
    True
    >>> rule.to_frame().bin.tolist()
    ['base', 'per unit']
    >>> import duckdb
    >>> duckdb.from_df(frame).query("applicants", rule.to_sql()).columns
    ['id', 'score', 'decision', 'reasons']
    """

    # A slot is not copied, compared or saved, so a changed copy of the rule never decides as the original.
    __slots__ = ("_decider",)

    def __repr__(self) -> str:
        return f"SavedRule({self.form}, {len(self.features)} features, approves above {self.cut_off:.4g})"

    def score(self, frame: Any, *, allow_blanks: bool = False) -> "pd.DataFrame":
        """Decide on a table of applicants.

        Parameters
        ----------
        frame
            A pandas, Polars or Arrow frame, or the path of a file. It needs the features' columns and the id.
        allow_blanks
            Score the table even if it has far more blanks than the study had.

        Returns
        -------
        pandas.DataFrame
            A row for each row, in order and with its index: `id`, `score`, `probability` (`expected_outcome`
            for a numeric outcome), `decision`, `reasons` and `problem`.

        Warns
        -----
        UserWarning
            If a column seems to have changed its unit, or rows have labels that the rule does not list.
        """
        scoring = Scoring(self, open_applicants(self, frame), allow_blanks=allow_blanks)
        decisions: pd.DataFrame = pa.Table.from_batches(scoring.batches(), scoring.schema).to_pandas()
        for caution in scoring.cautions:
            warnings.warn(caution, stacklevel=2)
        return decisions.set_axis(frame.index) if hasattr(frame, "set_axis") else decisions

    def advise(self, frame: Any, *, allow_blanks: bool = False) -> "pd.DataFrame":
        """Find the cheapest changes that get each refused applicant approved.

        Parameters
        ----------
        frame, allow_blanks
            As for `score`, whose checks and warnings apply here too.

        Returns
        -------
        pandas.DataFrame
            A row for each change: `id`, `feature`, its value `now`, the value `needed`, and the `cost` of the
            effort. `column` names the column that those are values of, if they are of one. An applicant who has
            no way to approval, or is not scored, has one row, with a `problem`. An approved one has none.
        """
        advising = Advising(self)
        self.score(frame, allow_blanks=allow_blanks)
        batches = advising.batches(open_applicants(self, frame))
        advice: pd.DataFrame = pa.Table.from_batches(batches, ADVICE).to_pandas()
        return advice

    def monitor(self, frame: Any, **thresholds: float) -> "Monitored":
        """Compare a later table with what the rule saved of its study.

        Parameters
        ----------
        frame
            A pandas, Polars or Arrow frame, or the path of a file. It needs the features' columns. With the
            groups' columns and the outcome, the study's promise and the rule's performance are checked too.
        **thresholds
            How large a change must be for an alert: `max_psi` (0.1), `max_blank_rise` (0.05), `max_share_rise`
            (0.02), `max_ratio_drop` (0.02), `max_performance_drop` (0.02) and `max_gap_rise` (0.1). It must also
            be beyond chance: a table like the study's has an alert with a chance of at most `false_alarms` (0.05).

        Returns
        -------
        Monitored
            With `alerts`, `score_psi`, `to_frame()` and `save(folder)`.
        """
        from fairstakes.production.monitoring.alerting import Thresholds
        from fairstakes.production.monitoring.watching import monitor

        return monitor(self, frame, validated(Thresholds, thresholds))

    def decide(self, applicant: Mapping[str, Any]) -> dict[str, Any]:
        """Decide on one applicant, quickly enough for a service. Threads may share the rule.

        Parameters
        ----------
        applicant
            A value for each column that the features read. None is a blank; a column left out is an error.

        Returns
        -------
        dict
            What `score` gives for that row, without the id, and with None for an empty cell.
        """
        if not isinstance(applicant, Mapping) and not hasattr(applicant, "to_list"):
            raise InputError(
                f"applicant: a {type(applicant).__name__} is not a mapping. For a table, use score."
            )
        decider: Decider | None = getattr(self, "_decider", None)
        if decider is None:
            object.__setattr__(self, "_decider", decider := Decider(self))
        return decider.decide(applicant)

    def to_sql(self, dialect: str = "duckdb", table: str = "applicants", *, id: str | None = None) -> str:
        """The rule as a query that decides as `score` does.

        Parameters
        ----------
        dialect
            "duckdb", "sqlite", "postgres", "snowflake", "bigquery" or "spark".
        table
            The table of applicants, with any schema before a dot. Its names must match in letter case.
        id
            The column that identifies a row; by default the study's id, else the row's number.

        Returns
        -------
        str
            A SELECT with the columns `id`, `score`, `decision` and `reasons`.

        Raises
        ------
        InputError
            If the dialect cannot express one of the features.
        """
        from fairstakes.rule.query import Query
        from fairstakes.rule.query_columns import Columns

        reasons, columns = Reasons(self.features, self.decimals), Columns(dialect, self.reading.missing)
        return Query(self, self.inputs, reasons, columns).select(table, id or self.id)

    def to_frame(self) -> "pd.DataFrame":
        """The points table.

        Returns
        -------
        pandas.DataFrame
            The base, then a row for each bin, label, code and blank that earns `points`, with the `reason`
            that a notice gives for it. A bin holds the values above `low` and up to `high`. A "per unit" row
            earns `points_per_unit · (value − centre)`, with the value first clipped to `low` and `high`.
        """
        return points_table(self)


def load_rule(path: str | PathLike[str]) -> SavedRule:
    """Open a saved rule.

    Parameters
    ----------
    path
        A `rule.json` that this or an earlier version of fairstakes wrote.

    Returns
    -------
    SavedRule
    """
    fix = "Give the rule.json that `fairstakes run` wrote."
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {fix}") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. {fix}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has format {version}, from a newer fairstakes; this one reads up to {FORMAT}. Upgrade it."
        )
    if version is None or "cut_off" not in content:
        raise InputError(f"{path} is not a saved rule. {fix}")
    try:
        return validated(SavedRule, migrated(content) if version == 1 else content)
    except InputError as error:
        raise InputError(f"{path} has been changed or damaged. {error}") from None
