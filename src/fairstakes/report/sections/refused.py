"""What each group's refused members would have to do to be approved."""

from fairstakes.report.document import Advised, Document
from fairstakes.report.formats import like, percent, plain, whole_percent
from fairstakes.report.layout import Block, Cell, Noted, Row, Section, Table

_MOST_CHANGES = 3


def section(document: Document) -> Section | None:
    if not document.advice:
        return None
    cost = like(each.median_cost for each in document.advice)
    most = min(_MOST_CHANGES, max(len(each.changes) for each in document.advice))

    def row(each: Advised) -> Row:
        commonest = sorted(each.changes.items(), key=lambda change: -change[1][0])[:most]
        changes: list[Cell] = [
            Noted(name, f"{whole_percent(share)} of them, by {plain(size, 3, signed=True)}")
            for name, (share, size) in commonest
        ]
        changes += [""] * (most - len(changes))
        return [each.group, *changes, percent(each.no_way), cost(each.median_cost), percent(each.worthless)]

    columns = [
        "Group",
        *["Commonest change", "Second", "Third"][:most],
        "No way to approval",
        "Median cost of effort",
        "Spent on worthless changes",
    ]
    parts = [
        (f"By {split.name}", rows)
        for split in document.splits
        if (rows := [row(each) for each in document.advice if each.split == split.name])
    ]
    caption = (
        "Each refused person’s cheapest route to approval under the recommended rule, with the median change in the "
        "feature’s own units. A change is worthless when the study gives its feature a desirability of 0."
    )
    block = Block("advice", "The cheapest routes to approval", caption, table=Table(columns, parts, most + 1))
    return Section("refused", "What the refused would have to do", "The cheapest routes to approval", [block])
