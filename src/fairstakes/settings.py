"""The study file's tables and keys. docs/study.md says what each means."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from fairstakes.errors import InputError
from fairstakes.schema import Finite, NonNegative, OneOrMore, Positive, Reading, Section, Share, Text
from fairstakes.table.labels import fold

MOST_BINS = 64

Form = Literal["linear", "scorecard", "adjusted"]
Shape = Literal["rising", "falling", "peak", "valley", "free"]
Objective = Literal["likelihood", "accuracy", "welfare", "prediction_error"]
Disparity = Literal["incentives", "approvals", "welfare"]
Protection = Literal["approvals", "effort", "distance", "signs"]
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
Cuts = Annotated[list[Finite], Field(min_length=1, max_length=MOST_BINS - 1)]


def _check_rising(key: str, values: list[float] | None) -> None:
    if not all(low < high for low, high in pairwise(values or ())):
        raise ValueError(f"{key} must rise, from the lowest to the highest")


class Data(Reading):
    path: OneOrMore[Text] = []
    where: str | None = None
    holdout: Annotated[float, Field(ge=0, lt=1)] | str = 0.25
    id: str | None = None
    weight: str | None = None
    count: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._at_most_one("id", "count")
        return self


class Outcome(Section):
    value: str
    favourable: Annotated[OneOrMore[Text], Field(min_length=1)] | None = None
    unfavourable: Annotated[OneOrMore[Text], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.unfavourable and not self.favourable:
            raise ValueError("unfavourable needs favourable beside it")
        if both := set(map(fold, self.favourable or ())) & set(map(fold, self.unfavourable or ())):
            raise ValueError(f"{min(both)!r} is both favourable and unfavourable. Keep it in one")
        return self


class Groups(Section):
    by: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    probabilities: Annotated[dict[str, str], Field(min_length=2)] | None = None
    label: str | None = None
    unknown: OneOrMore[Text] = []
    reference: OneOrMore[Text] | None = None
    shrinkage: Positive | None = None
    components: Annotated[int, Field(ge=1)] | Literal["all"] | None = None
    min_size: Annotated[int, Field(ge=10)] = 30

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._exactly_one("by", "probabilities")
        self._at_most_one("shrinkage", "components")
        return self


class Scale(Section):
    """`points` stand for `odds` to 1 of a favourable outcome, and `double` more points double the odds."""

    points: Finite = 600
    odds: Positive = 50
    double: Annotated[Finite, Field(ge=1)] = 20


class RuleForm(Section):
    form: Form = "linear"
    scale: Scale = Field(default_factory=Scale)


class Feature(Section):
    # How it is read from a row.
    value: str | None = None
    categories: Annotated[list[Text], Field(min_length=1)] | None = None
    clip: Pair | None = None
    fill: Finite | Literal["median", "apart"] | None = None
    special: Annotated[OneOrMore[Finite], Field(max_length=MOST_BINS)] = []
    # How it is scored.
    bins: Cuts | Annotated[int, Field(ge=2, le=MOST_BINS)] | Literal[False] | None = None
    shape: Shape | None = None
    sign: Literal["+", "-"] | None = None
    # How people respond.
    cost: Positive | dict[str, Positive] | Literal["fixed"] = 1.0
    desirability: NonNegative = 1.0
    better: Literal["higher", "lower"] | None = None
    caused_by: dict[str, Finite] | OneOrMore[str] = []
    believed_causes: dict[str, dict[str, Finite]] = {}
    # What an applicant is told.
    range: Pair | None = None
    step: Positive | None = None
    label: str | None = None
    reason: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("clip", "bins", "shape", "range", "step"):
            self._at_most_one("categories", key)
        if twice := [
            label for label, count in Counter(map(fold, self.categories or ())).items() if count > 1
        ]:
            raise ValueError(f"categories lists {twice[0]!r} twice, in one spelling or another. Keep one")
        if self.categories and self.special:
            raise ValueError("special is for numbers. With categories, list the code as one more label")
        if self.categories and self.fill not in (None, 0, "apart"):
            raise ValueError('with categories, fill is 0, which puts blanks in the baseline, or "apart"')
        if self.clip and not self.clip[0] < self.clip[1]:
            raise ValueError("clip is [lowest, highest], the first below the second")
        _check_rising("range", self.range)
        _check_rising("bins", self.bins if isinstance(self.bins, list) else None)
        if self.sign and self.shape not in (None, "rising" if self.sign == "+" else "falling"):
            raise ValueError(f'sign = "{self.sign}" contradicts shape = "{self.shape}". Keep one of them')
        return self


def names_and_labels(features: Mapping[str, Feature]) -> set[str]:
    """All that a cause or today's points may name: each feature, and each label as `feature = label`."""
    return {
        *features,
        *(f"{name} = {label}" for name, each in features.items() for label in each.categories or ()),
    }


class Fairness(Section):
    objective: Objective = "likelihood"
    discrepancy: Literal["l1", "squared_l2", "asymmetric"] = "l1"
    privileged: OneOrMore[Text] | None = None
    close: Annotated[OneOrMore[Disparity], Field(min_length=1)] = ["incentives", "approvals"]
    protect: OneOrMore[Protection] = ["approvals", "effort", "distance", "signs"]
    max_drop: float | None = None
    max_profit_drop: float | None = None
    reduce_by: float | None = None
    tolerance: float | None = None
    approval_ratio: float | None = None
    confidence: bool | float = 0.95
    pick: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.discrepancy == "asymmetric") != (self.privileged is not None):
            raise ValueError('discrepancy = "asymmetric" and privileged go together. Give both, or neither')
        return self


class Profit(Section):
    """Of an approval, by how it turns out."""

    favourable: Finite | str
    unfavourable: Finite | str


class Decision(Section):
    approval_rate: Share | None = None
    profit: Profit | None = None


class BinnedPoints(Section):
    """One feature of today's points table. A value on a cut is in the bin below it."""

    bins: Cuts
    points: list[Finite]
    blank: Finite | None = None
    # For each of the feature's special codes, in order.
    special: list[Finite] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_rising("bins", self.bins)
        if len(self.points) != len(self.bins) + 1:
            raise ValueError(f"{len(self.bins)} cuts make {len(self.bins) + 1} bins. Give points for each")
        return self


class Today(Section):
    """The rule in use today: the study file's [scorecard]."""

    points: Annotated[dict[str, Finite | BinnedPoints], Field(min_length=1)] | None = None
    base: Finite = 0.0
    value: str | None = None
    cut_off: Finite | None = None
    decision: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._exactly_one("points", "value")
        self._at_most_one("cut_off", "decision")
        return self


class Welfare(Section):
    income: str | None = None
    loan: Positive | str | None = None
    utility: Literal["log", "linear", "isoelastic"] = "log"
    aversion: NonNegative | None = None
    weights: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.income is None) != (self.loan is None) or not (self.income or self.weights):
            raise ValueError("needs both income and loan, or weights, or all three")
        if (self.utility == "isoelastic") != (self.aversion is not None):
            raise ValueError('utility = "isoelastic" and aversion go together. Give both, or neither')
        return self


_OneOrMoreSplits = Annotated[
    Annotated[Groups, Tag("one")] | Annotated[list[Groups], Field(min_length=1), Tag("several")],
    Discriminator(lambda given: "several" if isinstance(given, list) else "one"),
]


class Settings(Section):
    title: str | None = None
    data: Data = Field(default_factory=Data)
    # Only an audit can do without one.
    outcome: Outcome | None = None
    groups: _OneOrMoreSplits
    rule: RuleForm = Field(default_factory=RuleForm)
    features: Annotated[dict[str, Feature], Field(min_length=1)]
    fairness: Fairness = Field(default_factory=Fairness)
    decision: Decision = Field(default_factory=Decision)
    scorecard: Today | None = None
    welfare: Welfare | None = None

    @property
    def splits(self) -> list[Groups]:
        return self.groups if isinstance(self.groups, list) else [self.groups]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Give a study file; `fairstakes init` writes one."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        fix = " For a table, `fairstakes init` writes the study."
        fix = _odd_character(text, str(error)) if path.suffix == ".toml" else fix
        raise InputError(f"{path} is not valid TOML: {error}.{fix}") from None


def _odd_character(text: str, error: str) -> str:
    """Word processors put in spaces and quotes that look like TOML's own."""
    if not (place := re.search(r"line (\d+), column (\d+)", error)):
        return ""
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    if found.isascii():
        return ""
    return f" The character there is a {unicodedata.name(found, repr(found)).lower()}: type a plain one."
