"""What the study file and the saved rule share: strict tables, and how a mistake in one is reported."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fairstakes.errors import InputError

# No output describes fewer people than this.
SMALLEST_CELL = 10


def too_few(people: Any) -> Any:
    """Whether each head count is of someone, yet under the smallest cell. A count may be a sum of fractions."""
    return (people > 1e-6) & (people < SMALLEST_CELL - 0.5)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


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


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], content: Any) -> Model:
    """The model, or one error that lists each bad key with its cause."""
    content = _plain(content)
    try:
        return model.model_validate(content)
    except ValidationError as error:
        causes: dict[str, list[str]] = {}
        for problem in error.errors():
            place, cause = _explain(model, content, problem)
            causes.setdefault(place, []).append(cause)
        lines = [f"{place}: {', or '.join(dict.fromkeys(found))}." for place, found in causes.items()]
        raise InputError(" ".join(lines)) from None


def _plain(content: Any) -> Any:
    """Settings written in Python often hold NumPy's numbers and arrays, or tuples."""
    if isinstance(content, np.generic | np.ndarray):
        return content.tolist()
    if isinstance(content, Mapping):
        return {_plain(key): _plain(value) for key, value in content.items()}
    return [_plain(each) for each in content] if isinstance(content, list | tuple) else content


def _explain(model: type[BaseModel], content: Any, problem: Any) -> tuple[str, str]:
    # Pydantic's location also names the alternatives of a union; only the user's own keys are kept.
    keys = []
    for step in problem["loc"]:
        if isinstance(content, dict) and step in content:
            keys.append(step)
            content = content[step]
        elif isinstance(content, list) and isinstance(step, int) and isinstance(content[step], dict):
            content = content[step]
    if problem["type"] == "missing":
        return ".".join([*keys, problem["loc"][-1]]), "is required. Add it"
    place = ".".join(keys) or "the top level"
    if problem["type"] == "extra_forbidden":
        known = _keys_at(model, keys[:-1])
        close = difflib.get_close_matches(keys[-1].lower(), known, n=1)
        fix = f"Write {close[0]} if that is meant" if close else f"The keys here are {', '.join(known)}"
        return place, f"unknown key. {fix}"
    if problem["type"] == "model_type":
        return place, f"should be a table, written [{place}]"
    return place, problem["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _keys_at(model: Any, keys: list[str]) -> list[str]:
    for key in keys:
        # A key that is no field, such as a feature's name, leaves the model as it is.
        if field := model.model_fields.get(key):
            model = _table_in(field.annotation) or model
    return list(model.model_fields)


def _table_in(annotation: Any) -> Any:
    if hasattr(annotation, "model_fields"):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)
