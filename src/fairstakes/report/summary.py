"""The one table of the first screen and of the terminal: the baseline beside another rule, for each split."""

from collections.abc import Callable, Mapping

from fairstakes.report.document import Document, Rule, Split, SplitFigures
from fairstakes.report.formats import (
    between,
    count,
    counted,
    fixed,
    joined,
    like,
    percent,
    ratio,
)
from fairstakes.report.layout import Cell, Noted, Row, Table
from fairstakes.report.recommendation import cut_text
from fairstakes.report.vocabulary import WITHIN_CHANCE, compared, gap_writer
from fairstakes.report.widest import gaps_are_shares, stays_within_chance

_PREDICTION = {
    "AUC": "prediction: 0.5 is a guess, 1 is perfect",
    "R²": "prediction: 0 is a guess, 1 is perfect",
}


STILL_WITHIN_CHANCE = f"still {WITHIN_CHANCE}"
WHAT_CHANCE_IS = "Within chance means that these rows cannot tell the gap from none."


def summary(document: Document, rules: Mapping[str, Rule], *, shares: bool = True) -> Table:
    """A column for each of the rules, of which the first is the baseline.

    Without `shares`, incentive gaps are always in the units of the charts.
    """
    gap, shares = gap_writer(document), shares and gaps_are_shares(document)

    def approval_ratio(split: Split, figures: SplitFigures, is_baseline: bool) -> Cell:
        span = "" if figures.ratio_low is None else between(figures.ratio_low, figures.ratio_high, ratio)
        text = ratio(figures.approval_ratio)
        by_chance = is_baseline and not split.approval_gap_clear and span and text != ratio(1)
        return Noted(text, WITHIN_CHANCE if by_chance else span)

    def incentive_gap(split: Split, figures: SplitFigures, is_baseline: bool) -> Cell:
        text = percent(figures.gap_share) if shares else gap(figures.gap)
        if is_baseline:
            return Noted(text, "" if split.incentive_gap_clear else WITHIN_CHANCE)
        if not split.incentive_gap_clear:
            stays = stays_within_chance(
                split, document.baseline.splits[document.splits.index(split)], figures
            )
            return Noted(text, STILL_WITHIN_CHANCE if stays else "now beyond chance")
        return Noted(text, "" if shares or figures.reduction is None else cut_text(figures.reduction))

    def by_split(
        about: Callable[[Split], str], cell: Callable[[Split, SplitFigures, bool], Cell]
    ) -> list[Row]:
        return [
            [
                Noted(f"by {split.name}", about(split)),
                *(cell(split, rule.splits[at], not place) for place, rule in enumerate(rules.values())),
            ]
            for at, split in enumerate(document.splits)
        ]

    ratios = by_split(lambda split: _coverage(document, split), approval_ratio)
    squared = (
        "" if shares or document.method.discrepancy == "l1" else ". It is in squared units; its change is not"
    )
    return Table(
        ["", *rules],
        [
            (
                Noted("Approval ratio", "The lowest group’s approval rate over the highest; 1 is equal"),
                ratios,
            ),
            (
                Noted(
                    "Incentive gap", f"How unequally the rule pushes groups to improve; 0 is equal{squared}"
                ),
                by_split(lambda _: "", incentive_gap),
            ),
            ("", _overall(document, list(rules.values()))),
        ],
    )


def _coverage(document: Document, split: Split) -> str:
    pooled = any(group.role == "too small" for group in split.groups)
    groups = counted(len(compared(split)), "largest group" if pooled else "group")
    return f"{groups}, {split.counted_on if document.rows.held_out else 'all'} rows"


def _overall(document: Document, rules: list[Rule]) -> list[Row]:
    rows: list[Row] = []
    if document.metric:
        name = Noted(document.metric, _PREDICTION[document.metric])
        rows.append([name, *(fixed(rule.performance) for rule in rules)])
    if rules[0].profit is not None:
        rows.append(["Profit per applicant", *(like([rules[0].profit])(rule.profit) for rule in rules)])
    if rules[0].welfare_share is not None:
        rows.append(["Share of attainable welfare", *(percent(rule.welfare_share) for rule in rules)])
    return [*rows, ["Approved", *(percent(rule.approval_rate) for rule in rules)]]


def key(document: Document) -> str:
    """The words under the table, for the terms that it has no room to explain."""
    lines = []
    if not document.today:
        lines.append(
            "The study names no rule in use today, so it compares with the unconstrained rule: one fitted to "
            "these rows with no regard to fairness."
        )
    if document.rows.held_out:
        lines.append(f"The {count(document.rows.held_out)} held-out rows were set aside to test the rules.")
        if few := [split.name for split in document.splits if split.counted_on == "all"]:
            lines.append(f"By {joined(few)}, some group has too few of them, so all rows are counted.")
    elif document.search:
        lines.append("No rows were set aside for testing, so the figures may flatter the new rule.")
    if not all(split.approval_gap_clear and split.incentive_gap_clear for split in document.splits):
        lines.append(WHAT_CHANCE_IS)
    return " ".join([*lines, "Ranges are 95% intervals."])
