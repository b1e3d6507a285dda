"""The tables of a draft that follow from the user's options: the outcome, the groups, today's score, welfare."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.drafting import hmda
from fairstakes.drafting.association import auc_of_scores
from fairstakes.drafting.column_labels import Labels
from fairstakes.drafting.special_codes import find_codes
from fairstakes.drafting.toml_text import Section, comment, setting, some_of
from fairstakes.errors import DataError, InputError
from fairstakes.estimate.limits import check_size
from fairstakes.schema import SMALLEST_CELL
from fairstakes.settings import Groups
from fairstakes.table.labels import fold
from fairstakes.traits import words_of

_MAX_OUTCOMES = 20
_UNKNOWN = re.compile(
    r"not (available|applicable|provided|reported|stated|specified|disclosed|known|given)|unknown|unspecified"
    r"|undisclosed|prefer not|declined|refused|no answer|free form text|^(missing|xna|n\.a|-+|\?)$"
)
_RISK_WORDS = {"pd", "default", "risk", "bad", "loss", "delinquency", "fraud", "rank", "grade"}


def outcome_table(
    value: str, labels: Labels, good: list[str], bad: list[str], *, whole: bool
) -> tuple[Section, Bools]:
    """The table, and which rows the study will use. `whole` says that the labels are all that the table has."""
    lines, found = ["\n[outcome]", setting("value", value)], set(map(fold, labels.names))
    listing = ", ".join(map(repr, labels.names[:10])) + ", …" * (len(labels.names) > 10) or "all blank"
    row = "row" if whole else "sampled row"
    if not good:
        if bad or len(found) <= 2:
            raise InputError(
                f"--favourable is required. The labels of {value} are {listing}: name the good ones."
            )
        lines.append(comment("REVIEW: a number, and higher is taken to be better"))
        return Section(lines, f"Is a higher {value} better? The draft takes it so."), ~labels.blank
    keys = set(map(fold, good))
    if both := [label for label in bad if fold(label) in keys]:
        raise InputError(f"{both[0]!r} is both --favourable and --unfavourable. Keep it in one.")
    for option, given in ("--favourable", good), ("--unfavourable", bad):
        if given and found.isdisjoint(map(fold, given)):
            raise InputError(f"{option}: no {row} has {given[0]!r}. The labels of {value} are {listing}.")
    if found <= keys:
        raise DataError(
            f"--outcome: every {row} of {value} is favourable, and a rule is learnt from both kinds."
        )

    others = sorted(name for name in labels.sayable if fold(name) not in keys)
    remark, question = "rows with any other label are left out", None
    if not bad and found & set(denials := hmda.denials(value, keys)):
        bad, remark = denials, f"HMDA's denials; {remark}. Preapprovals count only as a pair: 8 good, 7 bad"
    elif not bad and (len(found) > 2 or (others and not whole)):
        if len(found - keys) > _MAX_OUTCOMES or not others:
            raise InputError(
                f"--outcome: {value} has {len(found):,} labels. Give the bad ones as --unfavourable, or for a "
                "number leave out --favourable."
            )
        bad = others
        if len(bad) > 1:
            remark = "REVIEW: remove any that is no bad outcome; " + remark
            question = f"Are {some_of(list(map(repr, bad)))} all bad outcomes? The draft takes them so."
    against = f"against {others[0]!r}" if others and not bad else ""
    lines.append(setting("favourable", good if len(good) > 1 else good[0], against))
    lines += [setting("unfavourable", bad, remark)] * bool(bad)
    return Section(lines, question), labels.among(good + bad) if bad else ~labels.blank


def groups_table(
    by: Mapping[str, Labels], option: str, *, several: bool, scale: float
) -> tuple[Section, Ints]:
    """One split's table, and each row's group, or -1. A sampled row stands for `scale` people."""
    unknown = {
        name
        for value, labels in by.items()
        for name in labels.names
        if _UNKNOWN.search(fold(name)) or fold(name) in hmda.unknown_groups(value)
    }
    known = ~np.any([labels.blank | labels.among(unknown) for labels in by.values()], axis=0)
    groups = np.where(known, 0, -1)
    for labels in by.values():
        groups[known] = np.unique((groups * len(labels.names) + labels.codes)[known], return_inverse=True)[1]
    sizes = np.bincount(groups[known])
    check_size(1, len(sizes))
    if len(sizes) < 2:
        raise DataError(
            f"{option}: {' and '.join(by)} gives {'one group' if len(sizes) else 'no known group'}. "
            "Give a column with two or more, or a condition that some rows meet and others do not."
        )
    lines = ["\n[[groups]]" if several else "\n[groups]", setting("by", list(by), "never a feature")]
    if listed := sorted(unknown & {name for labels in by.values() for name in labels.sayable}):
        lines.append(setting("unknown", listed, "REVIEW: fitted and scored, but compared with no one"))
    least = Groups.model_fields["min_size"].default
    # With a margin, since the rows that are held out fall by chance.
    if np.sort(sizes)[-2] * scale < 2 * least:
        least = SMALLEST_CELL
        lines.append(setting("min_size", least, "REVIEW: lowered, so that two groups can be compared"))
    if small := np.count_nonzero(0.75 * scale * sizes < least):
        lines.append(
            comment(
                f"Perhaps too small to compare (under {least} fitted rows): {small} of {len(sizes)} groups"
            )
        )
    lines.append(
        setting("shrinkage", 0.25, "REVIEW: people learn the rule from their peers, by ridge regression")
    )
    return Section(lines), groups


def today_table(value: str, operand: str, scores: Floats, good: Bools | None) -> Section:
    """Today's score, turned so that higher is better. `operand` is the value as part of an expression."""
    codes = [code.value for code in find_codes(scores) if not code.unclear]
    scores = np.where(np.isin(scores, codes), np.nan, scores)
    distinct = np.unique(scores[~np.isnan(scores)])
    if len(distinct) < 2:
        raise DataError(
            f"--today: {value} is the same in every row that has it. Give the score, as a number."
        )
    remarks, question, units = [], None, ""
    for code in codes:
        value = operand = f"nullif({operand}, {code:.10g})"
        remarks.append(f"{code:.10g} is taken to mean no score")
    auc = 0.5 if good is None else auc_of_scores(scores, good)
    lower = auc < 0.5
    if abs(auc - 0.5) < 0.05:
        lower = bool(words_of(value) & _RISK_WORDS)
        question = (
            f"Is a {'lower' if lower else 'higher'} score better today? The draft takes it so, by its name."
        )
    if len(distinct) > 10 and distinct[0] >= 0 and distinct[-1] <= 1:
        # The small addition keeps a chance of 0 or 1 finite.
        odds = [f"({operand} + 1e-6)", f"(1 - {operand} + 1e-6)"]
        value = f"ln({' / '.join(odds[::-1] if lower else odds)})"
        remarks.append(f"the chance of a {'bad' if lower else 'good'} outcome, as the log-odds of a good one")
        units = f", in log-odds: for a chance of {0.25 if lower else 0.75}, write ln(0.75 / 0.25) as 1.0986"
    elif lower:
        value = f"-{operand}"
        remarks.append("lower is better, so it is negated")
    lines = [
        "\n[scorecard]",
        setting(
            "value",
            value,
            "REVIEW: " * bool(question) + "; ".join(remarks or ["today's score; higher is better"]),
        ),
        f"# cut_off = 0                     # REVIEW: the value above which people are approved today{units}",
    ]
    return Section(lines, question)


def welfare_table(income: str, operand: str, loan: str, numbers: Sequence[Floats]) -> Section:
    """`numbers` has the incomes and the loans, and `operand` is the income as part of an expression."""
    medians = []
    for option, value, amounts in zip(("--income", "--loan"), (income, loan), numbers, strict=True):
        if not (amounts > 0).any():
            raise InputError(f"{option}: {value} is positive in no row. Give an amount of money.")
        medians.append(float(np.median(amounts[amounts > 0])))
    remark, question = "in the same unit as the loan", None
    if medians[0] < 1000 and medians[1] > 30 * medians[0]:
        question = f"Is {income} in thousands? Beside the loan it seems so, and the draft multiplies it."
        income, remark = f"{operand} * 1000", "REVIEW: beside the loan, it seems to be in thousands"
    lines = [
        "\n[welfare]",
        setting("income", income, remark),
        setting("loan", float(loan) if re.fullmatch(r"\d+\.?\d*(e\+?\d+)?", loan) else loan),
        setting("utility", "log", 'REVIEW: or "linear", or "isoelastic" with an aversion'),
    ]
    return Section(lines, question)
