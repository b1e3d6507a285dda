"""What monitoring found."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from fairstakes.outputs import replacing
from fairstakes.production.monitoring.bulletin import render
from fairstakes.production.monitoring.monitor_record import Record

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Monitored:
    """A later table against the rule's study. `SavedRule.monitor` returns one.

    Attributes
    ----------
    record
        All that was found, as `monitor.json` holds it.
    inputs
        The files that were read, which `save` never replaces.
    """

    record: Record
    inputs: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return "\n".join([self.record.headline, *self.alerts])

    @property
    def alerts(self) -> list[str]:
        """A sentence for each change that is beyond both its threshold and chance."""
        return list(self.record.alerts)

    @property
    def score_psi(self) -> float | None:
        """The score's population stability index; None if fewer than ten people were scored."""
        return self.record.score_psi

    def to_frame(self) -> "pd.DataFrame":
        """Every check.

        Returns
        -------
        pandas.DataFrame
            A row for each: the `check`, its `subject` (a feature or a split), the figure in the `study` and `now`,
            a 95% interval from `low` to `high`, the `limit` past which there is an alert, and that `alert`.
            A figure that would describe fewer than ten people is missing.
        """
        import pandas as pd

        frame = pd.DataFrame([check.model_dump() for check in self.record.checks])
        return frame.astype(dict.fromkeys(("study", "now", "low", "high", "limit"), float))

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write `monitor.html` and `monitor.json`. Both are replaced, or neither.

        Parameters
        ----------
        folder
            Where to write them. It is made if need be.

        Returns
        -------
        list of Path
            The page, then the JSON.
        """
        targets = [Path(folder) / "monitor.html", Path(folder) / "monitor.json"]
        with replacing(targets, self.inputs) as (page, data):
            page.write_text(render(self.record), encoding="utf-8")
            data.write_text(self.record.model_dump_json(indent=2), encoding="utf-8")
        return targets
