"""What a column of numbers calls for: `special` codes and a `clip`. And, for any feature, a `fill`."""

import numpy as np

from fairstakes.arrays import Bools, Floats
from fairstakes.drafting.association import bins_of_numbers, contrast
from fairstakes.drafting.leaks import in_one_outcome
from fairstakes.drafting.proposals import NEARLY_CONSTANT, Proposal
from fairstakes.drafting.special_codes import find_codes, zero_as_code
from fairstakes.drafting.toml_text import percent
from fairstakes.schema import SMALLEST_CELL


def add_amounts(proposal: Proposal, values: Floats, good: Bools | None) -> None:
    keys, once = proposal.keys, proposal.labels.once
    codes = find_codes(values[once])
    if "value" in keys:
        # The middle of a wide band is a spike too, but a code stands in the column as itself.
        codes = [code for code in codes if proposal.labels.among([f"{code.value:.15g}"]).any()]
    if good is not None:
        codes += zero_as_code(np.where(np.isin(values, [code.value for code in codes]), np.nan, values), good)
    proposal.codes = sorted(codes)
    special = [code.value for code in proposal.codes]
    proposal.bins = bins_of_numbers(values, special)
    proposal.amounts = amounts = np.where(np.isin(values, special), np.nan, values)
    if codes:
        why = "; ".join(dict.fromkeys(code.why for code in proposal.codes))
        unclear = any(code.unclear for code in codes)
        keys["special"] = (
            special,
            f"REVIEW: codes, or amounts? {why.capitalize()}" if unclear else f"codes: {why}",
        )

    known = np.sort(amounts[once][~np.isnan(amounts[once])])
    distinct, counts = np.unique(known, return_counts=True)
    if distinct.size < 2 or known.size - counts.max() < (proposal.labels.enough if distinct.size == 2 else 5):
        proposal.reason = NEARLY_CONSTANT + " that has it" * (known.size < once.size)
    elif distinct.size == 2:
        keys["cost"] = ("fixed", "it has two values, and effort moves a feature by degrees")
    else:
        _add_clip(proposal, known, known.size - counts.max())
        if distinct.size <= 12 and not keys.keys() & {"value", "special"} and not (distinct % 1).any():
            proposal.note = "taken as an amount; if these are codes, list them as categories"
        elif distinct.size >= 30 and (share := np.mean(known == 0)) >= 0.2:
            proposal.note = f'0 in {percent(share)} of rows; if that means "not known", add it to special'


def add_fill(proposal: Proposal, good: Bools | None, *, small: bool) -> None:
    blank = proposal.bins == 0
    if not blank.any() or "fill" in proposal.keys:
        return
    plain = "median" if proposal.numeric else 0
    telling = good is not None and abs(contrast(good, blank, ~blank)) > 3
    remark = f"{percent(blank.mean())} are blank"
    if good is not None and in_one_outcome(blank, good):
        proposal.keys["fill"] = (
            plain,
            f"REVIEW: {remark}, all with one outcome, so the blank may follow from it",
        )
    elif blank[proposal.labels.once].sum() >= (SMALLEST_CELL if telling else np.inf if small else 50):
        proposal.keys["fill"] = ("apart", remark + ", and that predicts the outcome" * telling)
    else:
        proposal.keys["fill"] = (plain, remark)


def _add_clip(proposal: Proposal, ordered: Floats, varying: int) -> None:
    """Effort is counted in standard deviations, which a few far values would decide."""
    squares = np.sort((ordered - ordered.mean()) ** 2)
    outer = squares[-max(ordered.size // 100, 1) :].sum() / squares.sum()
    # Too few people lie beyond each end to fill a bin, even where most of the column is one value.
    beyond = int(min(max(ordered.size / 200, SMALLEST_CELL), max(varying / 20, 1)))
    low, high = 0 if ordered[0] >= 0 else ordered[beyond], ordered[-1 - beyond]
    if outer > 0.4 and squares[-1] > 25 * squares.mean() and low < high:
        # Round ends are easier to read, and are nobody's own value.
        unit = 10 ** (np.floor(np.log10(high - low)) - 1)
        ends = [float(f"{end * unit:.10g}") + 0.0 for end in (np.floor(low / unit), np.ceil(high / unit))]
        if ordered[0] < ends[0] or ends[1] < ordered[-1]:
            proposal.keys["clip"] = (ends, f"the outermost 1% of rows hold {percent(outer)} of the variance")
