"""The study file's tables and keys, and how a mistake in them is reported."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from fairstakes.errors import InputError
from fairstakes.table.labels import fold


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float | Path) else value


T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(_listed)]
Text = Annotated[str, BeforeValidator(_as_text)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[Finite, Field(gt=0)]
NonNegative = Annotated[Finite, Field(ge=0)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    def _at_most_one(self, *keys: str) -> None:
        if len(given := self._given(*keys)) > 1:
            raise ValueError(f"{' and '.join(given)} are alternatives. Keep one of them")

    def _exactly_one(self, *keys: str) -> None:
        self._at_most_one(*keys)
        if not self._given(*keys):
            raise ValueError(f"needs one of {' or '.join(keys)}")


class Reading(Section):
    """How to read a table; a saved rule keeps these, for the files that it scores."""

    columns: list[str] | None = None
    sheet: str | int | None = None
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    missing: OneOrMore[Text] = []


class Data(Reading):
    path: OneOrMore[Text] = []
    where: str | None = None
    holdout: Annotated[float, Field(ge=0, lt=1)] | str = 0.25
    id: str | None = None
    weight: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0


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


class Definition(Section):
    """How a feature is computed from a row."""

    value: str | None = None
    # One 0/1 feature for each label listed; every other label is the baseline.
    categories: Annotated[list[Text], Field(min_length=1)] | None = None
    clip: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    fill: Finite | Literal["median"] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._at_most_one("categories", "clip")
        if self.clip and not self.clip[0] < self.clip[1]:
            raise ValueError("clip is [lowest, highest], the first below the second")
        if self.categories and self.fill not in (None, 0):
            raise ValueError("with categories, fill can only be 0, which puts blanks in the baseline")
        return self


class Feature(Definition):
    caused_by: dict[str, Finite] | OneOrMore[str] = []
    cost: Positive | dict[str, Positive] | Literal["fixed"] = 1.0
    desirability: NonNegative = 1.0
    better: Literal["higher", "lower"] | None = None
    sign: Literal["+", "-"] | None = None


class Fairness(Section):
    objective: Literal["accuracy", "welfare", "prediction_error"] = "accuracy"
    discrepancy: Literal["l1", "squared_l2", "asymmetric"] = "l1"
    privileged: OneOrMore[Text] | None = None
    max_drop: float | None = None
    reduce_by: float | None = None
    tolerance: float | None = None
    confidence: bool | float = 0.95

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.discrepancy == "asymmetric") != (self.privileged is not None):
            raise ValueError('discrepancy = "asymmetric" and privileged go together. Give both, or neither')
        return self


class Decision(Section):
    approval_rate: Share | None = None


class Scorecard(Section):
    points: Annotated[dict[str, Finite], Field(min_length=1)] | None = None
    value: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._exactly_one("points", "value")
        return self


class Welfare(Section):
    income: str
    loan: Positive | str
    utility: Literal["log", "linear", "isoelastic"] = "log"
    aversion: NonNegative | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.utility == "isoelastic") != (self.aversion is not None):
            raise ValueError('utility = "isoelastic" and aversion go together. Give both, or neither')
        return self


class Settings(Section):
    title: str | None = None
    data: Data = Field(default_factory=Data)
    outcome: Outcome
    groups: Groups
    features: Annotated[dict[str, Feature], Field(min_length=1)]
    fairness: Fairness = Field(default_factory=Fairness)
    decision: Decision = Field(default_factory=Decision)
    scorecard: Scorecard | None = None
    welfare: Welfare | None = None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Give a study file; `fairstakes init` writes one."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        mend = "" if path.suffix == ".toml" else " For a table, `fairstakes init` writes the study."
        raise InputError(f"{path} is not valid TOML: {error}.{mend}") from None


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], content: Any) -> Model:
    """The model, or one error that lists each bad key with its cause."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        causes: dict[str, list[str]] = {}
        for problem in error.errors():
            place, cause = _explain(model, content, problem)
            causes.setdefault(place, []).append(cause)
        lines = [f"{place}: {', or '.join(dict.fromkeys(found))}." for place, found in causes.items()]
        raise InputError(" ".join(lines)) from None


def _explain(model: type[BaseModel], content: Any, problem: Any) -> tuple[str, str]:
    # Pydantic's location also names the alternatives of a union; only the user's own keys are kept.
    keys = []
    for step in problem["loc"]:
        if isinstance(content, dict) and step in content:
            keys.append(step)
            content = content[step]
    if problem["type"] == "missing":
        return ".".join([*keys, problem["loc"][-1]]), "is required. Add it"
    place = ".".join(keys) or "the top level"
    if problem["type"] == "extra_forbidden":
        known = _keys_at(model, keys[:-1])
        close = difflib.get_close_matches(keys[-1].lower(), known, n=1)
        mend = f"Write {close[0]} if that is meant" if close else f"The keys here are {', '.join(known)}"
        return place, f"unknown key. {mend}"
    if problem["type"] == "model_type":
        return place, f"should be a table, written [{place}]"
    return place, problem["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _keys_at(model: Any, keys: list[str]) -> list[str]:
    for key in keys:
        # A key that is no field, such as a feature's name, leaves the model as it is.
        if field := model.model_fields.get(key):
            options = (field.annotation, *get_args(field.annotation))
            model = next((option for option in options if hasattr(option, "model_fields")), model)
    return list(model.model_fields)
