"""Naming a feature by its name or by its position."""

from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.errors import InputError


def feature_position(feature: str | int, features: Sequence[str], argument: str) -> int:
    if isinstance(feature, Integral) and not isinstance(feature, bool) and 0 <= int(feature) < len(features):
        return int(feature)
    if isinstance(feature, str) and feature in features:
        return features.index(feature)
    raise InputError(
        f"{argument} holds {feature!r}, which is no feature. "
        f"Give a position from 0 to {len(features) - 1}, or one of {list(features)}."
    )


def sign_limits(signs: Mapping[str | int, str], features: Sequence[str]) -> Floats:
    """+1 or -1 where a coefficient's sign is limited, else 0."""
    limits = np.zeros(len(features))
    for feature, sign in signs.items():
        if sign not in ("+", "-"):
            raise InputError(f"signs[{feature!r}] is {sign!r}, but must be '+' or '-'.")
        position = feature_position(feature, features, "signs")
        if limits[position]:
            raise InputError(f"signs limits {features[position]!r} twice. Keep one of the two.")
        limits[position] = 1 if sign == "+" else -1
    return limits
