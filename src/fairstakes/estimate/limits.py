"""The sizes past which a study is refused."""

from fairstakes.errors import InputError

MOST_FEATURES = 600
MOST_TERMS = 1000
MOST_GROUPS = 128
MOST_SPLITS = 8
# Groups times features squared: the moments that are kept for each block of rows.
MOST_MOMENTS = 1_000_000
# A table of counts is read as its people.
MOST_COUNTED_PEOPLE = 100_000_000


def check_size(features: int, groups: int) -> None:
    if features > MOST_FEATURES:
        raise InputError(f"There are {features} features, past the limit of {MOST_FEATURES}. Leave some out.")
    if groups > MOST_GROUPS:
        raise InputError(
            f"There are at least {groups:,} groups, past the limit of {MOST_GROUPS}. "
            "An id or a number is no group: give a column of a few labels, or cut the number into bands."
        )
    if groups * features**2 > MOST_MOMENTS:
        raise InputError(
            f"{groups} groups with {features} features are past the limit: groups × features² may be at "
            f"most {MOST_MOMENTS:,}. Merge groups, or keep {int((MOST_MOMENTS / groups) ** 0.5)} features."
        )


def check_terms(terms: int) -> None:
    if terms > MOST_TERMS:
        raise InputError(
            f"The scorecard would have {terms:,} bins and labels, past the limit of {MOST_TERMS:,}. "
            "Ask for fewer bins, or leave some features out."
        )
