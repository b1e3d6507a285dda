"""A study: settings, and the run that takes a table to results."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

from fairstakes.effort.game import Game
from fairstakes.errors import InputError
from fairstakes.fitting.estimate import summarise
from fairstakes.fitting.fit import comparable_groups, fit
from fairstakes.fitting.model import Model
from fairstakes.fitting.plan import Assumptions, Target, check_acyclic, check_size, measure_named
from fairstakes.schema import Reading, validated
from fairstakes.settings import Settings, read_toml
from fairstakes.study.intake.assumptions import assumptions_of, causal_edges, matrix_columns
from fairstakes.study.intake.census import Census, Progress, take_census
from fairstakes.study.intake.encoding import study_fields
from fairstakes.study.intake.membership import UNKNOWN_NAME
from fairstakes.study.reporting.scorecard import scorecard_points
from fairstakes.study.reporting.write_up import write_up
from fairstakes.study.results import Results
from fairstakes.table.opening import Table, open_table
from fairstakes.table.request import Field, Source

_TARGETS = ("max_drop", "reduce_by", "tolerance")


def _quietly(_: str) -> None:
    pass


def _without_none(content: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if value is not None}


class Study:
    """The tables of a study file, as a mapping. `Study.load` reads them from the file itself."""

    def __init__(self, settings: Mapping[str, Any], path: str | PathLike[str] | None = None) -> None:
        if not isinstance(settings, Mapping):
            raise InputError("Study takes a mapping of tables. For a study file, use Study.load(path).")
        self.path = None if path is None else Path(path)
        with self._naming_the_file():
            self.settings = validated(Settings, dict(settings))
            fairness = self.settings.fairness
            self._target = Target.of(
                fairness.max_drop, fairness.reduce_by, fairness.tolerance, fairness.confidence
            )
            # Whatever can be refused without reading a row is refused now.
            check_size(len(columns := matrix_columns(self.settings)), 2)
            check_acyclic(causal_edges(self.settings), columns)
            scorecard_points(self.settings)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls(read_toml(Path(path)), path)

    def __repr__(self) -> str:
        return f"Study({self.title!r}, features={list(self.settings.features)})"

    @property
    def title(self) -> str:
        return self.settings.title or (self.path.stem if self.path else "Study")

    def replace(self, **tables: Mapping[str, Any] | str | None) -> Self:
        """A copy with these keys set, table by table. `None` removes a key or a table."""
        content = self.settings.model_dump(exclude_unset=True)
        for name, keys in tables.items():
            if isinstance(keys, Mapping):
                # One target takes the place of another.
                targets = (
                    _TARGETS if name == "fairness" and any(keys.get(t) is not None for t in _TARGETS) else ()
                )
                keys = _without_none({**(content.get(name) or {}), **dict.fromkeys(targets), **keys})
            content[name] = keys
        return type(self)(_without_none(content), self.path)

    def game(self, frame: Any = None, *, client: Any = None) -> Game:
        """Read the rows and fit the game, without choosing a rule."""
        with self._naming_the_file(), ExitStack() as cleanup:
            census = take_census(self.settings, self._open(frame), client, _quietly, cleanup)
            assumptions = self._assumptions(census)
            blocks = summarise(census.fitted, assumptions.groups, resampled=False)
            return Model.of(blocks.estimate, assumptions).game()

    def run(self, frame: Any = None, *, client: Any = None, progress: Progress = _quietly) -> Results:
        """Run on `data.path`, or on a pandas, Polars or Arrow frame. A Dask `client` shares out the files."""
        settings = self.settings
        with self._naming_the_file(), ExitStack() as cleanup:
            if not settings.outcome.favourable and settings.decision.approval_rate is None:
                raise InputError(
                    "outcome: with no favourable label it is a number, and decision.approval_rate is then "
                    "required. Add one of the two."
                )
            table = self._open(frame)
            census = take_census(settings, table, client if frame is None else None, progress, cleanup)
            assumptions = self._assumptions(census)
            privileged = settings.fairness.privileged
            name = privileged and census.names.one(privileged, "fairness.privileged", assumptions.groups)
            progress("Fitting the game and choosing a rule")
            fitted = fit(
                census.fitted,
                assumptions,
                self._target,
                objective=settings.fairness.objective,
                measure=measure_named(settings.fairness.discrepancy, name or None),
                approval_rate=settings.decision.approval_rate,
                seed=settings.data.seed,
            )
            progress("Measuring the rules")
            inputs = (*table.paths, *([self.path] if self.path else []))
            return write_up(
                self.title, settings, table, census, fitted, tuple(path.resolve() for path in inputs)
            )

    def _open(self, frame: Any) -> Table:
        data = self.settings.data
        if isinstance(frame, str | PathLike):
            raise InputError(
                "run takes a data frame. For another file, use study.replace(data={'path': ...})."
            )
        if frame is None and not data.path:
            raise InputError("data.path is not given. Add it, or pass the data: --data FILE, or run(frame).")
        folder = self.path.parent if self.path else Path()
        paths = tuple(folder / Path(path).expanduser() for path in data.path)
        source = Source(
            paths if frame is None else frame, **data.model_dump(include=set(Reading.model_fields))
        )
        where = Field(data.where, "condition", "data.where") if data.where else None
        return open_table(source, study_fields(self.settings), where=where)

    def _assumptions(self, census: Census) -> Assumptions:
        compared = comparable_groups(census.fitted, self.settings.groups.min_size, UNKNOWN_NAME)
        return assumptions_of(self.settings, compared, census.names)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self.path is None:
                raise
            raise type(error)(f"{self.path}: {error}") from None
