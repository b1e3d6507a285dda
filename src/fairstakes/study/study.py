"""A study: its settings, and the few steps that take a table to results."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from fairstakes.assess.baseline import assess_today
from fairstakes.choose.choosing import choose, paper_game
from fairstakes.choose.protections import protected_groups
from fairstakes.choose.targets import TARGETS
from fairstakes.effort.game import Game
from fairstakes.errors import InputError
from fairstakes.findings.analysis import Analysis
from fairstakes.findings.write_up import write_up
from fairstakes.intake.census import Census, take_census
from fairstakes.intake.fields import open_study_table
from fairstakes.intake.first_pass import Progress
from fairstakes.intake.held_out import held_out_ids
from fairstakes.intake.setting_up import assessor_of, todays_entry
from fairstakes.schema import validated
from fairstakes.settings import Settings, read_toml
from fairstakes.study.coherence import coherent_request
from fairstakes.study.results import AuditResults, Results
from fairstakes.study.shipping import Shipping
from fairstakes.table.opening import Table


def _quietly(_: str) -> None:
    pass


class Study:
    """A table of applicants, your assumptions about them, and the fairness that you want.

    Parameters
    ----------
    settings
        The tables of a study file, as a mapping. docs/study.md has every key.
    path
        The file that they came from, if any. Paths in the study count from its folder.

    Examples
    --------
    >>> import numpy as np, pandas as pd, fairstakes as fs
    >>> rng = np.random.default_rng(0)
    >>> frame = pd.DataFrame({"sex": rng.choice(["female", "male"], 8000), "tenure": rng.normal(size=8000)})
    >>> frame["savings"] = rng.normal(size=8000) + 0.5 * (frame.sex == "male")
    >>> frame["repaid"] = rng.logistic(size=8000) < frame.savings + frame.tenure
    >>> study = fs.Study(
    ...     {
    ...         "outcome": {"value": "repaid", "favourable": True},
    ...         "groups": {"by": ["sex"]},
    ...         "features": {"savings": {}, "tenure": {}},
    ...     }
    ... )
    >>> results = study.run(frame)
    >>> results.chosen.approval_ratio > results.unconstrained.approval_ratio
    True
    """

    def __init__(self, settings: Mapping[str, Any], path: str | PathLike[str] | None = None) -> None:
        if not isinstance(settings, Mapping):
            raise InputError("Study takes a mapping of tables. For a study file, use Study.load(path).")
        self.path = None if path is None else Path(path)
        with self._naming_the_file():
            self.settings = validated(Settings, dict(settings))
            self._request = coherent_request(self.settings)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a study file.

        Parameters
        ----------
        path
            A TOML file, such as `fairstakes init` writes.

        Returns
        -------
        Study
        """
        return cls(read_toml(Path(path)), path)

    def __repr__(self) -> str:
        return f"Study({self.title!r}, features={list(self.settings.features)})"

    @property
    def title(self) -> str:
        """What heads the report: the study's `title`, or else its file's name."""
        return self.settings.title or (self.path.stem if self.path else "Study")

    def replace(self, **tables: Mapping[str, Any] | Sequence[Any] | None) -> Self:
        """A copy with some keys set.

        Parameters
        ----------
        **tables
            For each table, the keys to set. `None` removes a key or a table, and a new target takes the old
            one's place. A list of `groups` replaces the splits, and a mapping sets its keys in each of them.

        Returns
        -------
        Study
        """
        content = self.settings.model_dump(exclude_unset=True)
        for name, keys in tables.items():
            if not isinstance(keys, Mapping):
                content[name] = keys
                continue
            if name == "fairness" and any(keys.get(target) is not None for target in TARGETS):
                keys = dict.fromkeys(TARGETS) | dict(keys)
            if isinstance(before := content.get(name) or {}, list):
                content[name] = [_without_none({**each, **keys}) for each in before]
            else:
                content[name] = _without_none({**before, **keys})
        return type(self)(_without_none(content), self.path)

    def run(self, frame: Any = None, *, client: Any = None, progress: Progress = _quietly) -> Results:
        """Assess today's rule, if there is one, and choose a fairer one.

        Parameters
        ----------
        frame
            A pandas, Polars or Arrow frame, in place of the study's `data.path`.
        client
            A Dask client, whose workers then share out the study's files.
        progress
            Called with a line of text at each step.

        Returns
        -------
        Results
        """
        settings = self.settings
        with self._reading(settings, frame, client, progress, needs="outcome") as (table, census):
            assessor, variables = assessor_of(settings, census, as_in_the_paper=self._request.is_the_papers)
            today = (
                todays_entry(settings.scorecard, variables, census.fitted.sample)
                if settings.scorecard
                else None
            )
            choice = choose(self._request, assessor, variables, today, progress)
            progress("Measuring the rules")
            judge, baseline = choice.judge, choice.baseline.assessment
            analysis = Analysis(
                settings,
                table,
                census,
                variables,
                judge.assessor,
                choice.clear,
                choice.protected,
                choice.approval_rate,
                baseline,
                choice,
            )
            shipping = Shipping(analysis)
            told = write_up(self.title, analysis, shipping.advice())
            assert told.unconstrained
            return Results(
                document=told,
                today=shipping.assessed(baseline, told.today, told) if told.today else None,
                _inputs=self._inputs(table),
                chosen=shipping.assessed(choice.chosen.assessment, told.recommended, told, profiled=True),
                unconstrained=shipping.assessed(choice.unconstrained.assessment, told.unconstrained, told),
                frontier=choice.paper_frontier,
                _read_held_out=partial(
                    held_out_ids, census.layout, table, census.cells, census.tally.checksum
                ),
            )

    def audit(self, frame: Any = None, *, client: Any = None, progress: Progress = _quietly) -> AuditResults:
        """Assess today's rule alone, on every row. It needs a [scorecard], and no [outcome].

        Parameters
        ----------
        frame, client, progress
            As for `run`.

        Returns
        -------
        AuditResults
        """
        settings = self.settings.model_copy(
            update={"data": self.settings.data.model_copy(update={"holdout": 0.0})}
        )
        with self._reading(settings, frame, client, progress, needs="scorecard") as (table, census):
            assert settings.scorecard
            progress("Assessing today's rule")
            assessor, variables = assessor_of(settings, census, as_in_the_paper=False)
            today = todays_entry(settings.scorecard, variables, census.fitted.sample)
            assessor, baseline, clear, rate = assess_today(
                assessor, variables, today, settings.decision.approval_rate
            )
            protected = protected_groups(census.fitted, assessor.pairs, clear)
            analysis = Analysis(
                settings, table, census, variables, assessor, clear, protected, rate, baseline, None
            )
            shipping = Shipping(analysis)
            told = write_up(self.title, analysis, shipping.advice())
            return AuditResults(
                told, shipping.assessed(baseline, told.baseline, told, profiled=True), self._inputs(table)
            )

    def game(self, frame: Any = None, *, client: Any = None) -> Game:
        """Fit the effort paper's game, between the groups of the first split, without choosing a rule.

        Parameters
        ----------
        frame, client
            As for `run`.

        Returns
        -------
        Game
        """
        with self._reading(self.settings, frame, client, _quietly, needs="outcome") as (_, census):
            return paper_game(*assessor_of(self.settings, census, as_in_the_paper=True))

    @contextmanager
    def _reading(
        self, settings: Settings, frame: Any, client: Any, progress: Progress, needs: str
    ) -> Iterator[tuple[Table, Census]]:
        with self._naming_the_file(), ExitStack() as cleanup:
            if not getattr(settings, needs):
                why = (
                    "to choose a rule. Add it, or audit today's rule"
                    if needs == "outcome"
                    else "for an audit. Add today's rule"
                )
                raise InputError(f"{needs}: is required {why}.")
            if isinstance(frame, str | PathLike):
                raise InputError(
                    "A study takes a data frame. For another file, use study.replace(data={'path': ...})."
                )
            table = open_study_table(settings, frame, self.path.parent if self.path else Path())
            yield table, take_census(settings, table, client if frame is None else None, progress, cleanup)

    def _inputs(self, table: Table) -> tuple[Path, ...]:
        return tuple(path.resolve() for path in (*table.paths, self.path) if path)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self.path is None:
                raise
            raise type(error)(f"{self.path}: {error}") from None


def _without_none(content: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if value is not None}
