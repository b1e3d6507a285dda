"""Reading bands such as "735-739", "<20%" or "10+ years", and numbers with a unit, as amounts."""

import re
from typing import NamedTuple

import numpy as np

from fairstakes.drafting.toml_text import quoted_name

_MOST_LISTED = 20
_AMOUNT = r"[$£€]?(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?) ?%?"
_BAND = re.compile(rf"([<>≤≥]?)=? ?{_AMOUNT}(?:(\+)| ?(?:-|–|to) ?<? ?{_AMOUNT})?( ?[A-Za-z]{{2,}})?")


class Band(NamedTuple):
    low: float
    high: float
    unit: str


def bands_of(labels: list[str]) -> dict[str, Band] | None:
    """Each label's band, if every label is one and they share a unit."""
    bands = {}
    for label in labels:
        if not (match := _BAND.fullmatch(label)):
            return None
        side, first, plus, second, unit = match.groups("")
        low, high = (float(end.replace(",", "")) for end in (first, second or first))
        if second and high <= low:
            return None
        low, high = (-np.inf, low) if side in ("<", "≤") else (low, np.inf) if side or plus else (low, high)
        bands[label] = Band(low, high, unit.strip().lower().removesuffix("s"))
    return bands if len({band.unit for band in bands.values()} - {""}) <= 1 else None


def middles(name: str, bands: dict[str, Band], sayable: list[str]) -> str:
    """An expression for each band's middle. An open band is taken to be as wide as the others."""
    column = quoted_name(name)
    widths = [band.high - band.low for band in bands.values() if 0 < band.high - band.low < np.inf]
    half = float(np.median(widths)) / 2 if widths else 0.5
    if len(bands) <= _MOST_LISTED and bands.keys() <= set(sayable):
        ordered = sorted(bands, key=bands.__getitem__)
        cases = " ".join(f"WHEN '{label}' THEN {_middle(bands[label], half):.10g}" for label in ordered)
        return f"CASE {column} {cases} ELSE {column} END"
    # A list would be long, or would name a band that few people are in.
    text = f"replace({column}, ',', '')" if any("," in label for label in bands) else column
    first = f"regexp_extract({text}, '[0-9.]+')::DOUBLE"
    last = f"regexp_extract({text}, '([0-9.]+)[^0-9]*$', 1)::DOUBLE"
    value = f"({first} + {last}) / 2" if widths else first
    cases = ""
    if any(band.low == -np.inf for band in bands.values()):
        cases += f"WHEN regexp_matches({column}, '^[<≤]') THEN greatest({first} - {half:.10g}, {first} / 2) "
    if any(band.high == np.inf for band in bands.values()):
        cases += f"WHEN regexp_matches({column}, '^[>≥]|[+]') THEN {first} + {half:.10g} "
    return f"coalesce(try_cast({column} AS DOUBLE), {f'CASE {cases}ELSE {value} END' if cases else value})"


def _middle(band: Band, half: float) -> float:
    if band.low == -np.inf:
        return max(band.high - half, band.high / 2)
    return band.low + half if band.high == np.inf else (band.low + band.high) / 2
