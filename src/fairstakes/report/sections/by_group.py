"""Each group under the baseline and under another rule, and whose decisions change."""

from collections.abc import Callable, Mapping

from fairstakes.charts.paired import Bar
from fairstakes.report.consequences import decisions_changed
from fairstakes.report.document import Document, GroupFigures, Rule
from fairstakes.report.formats import MISSING, Writer, count, like, percent
from fairstakes.report.layout import Block, Cell, Noted, Panels, Section, Table, bars, interval
from fairstakes.report.vocabulary import baseline_name, compared, counted_rows, is_changed, shown_rules
from fairstakes.schema import SMALLEST_CELL


def section(document: Document) -> Section:
    rules = shown_rules(document)
    arrows = f"Arrows run from {baseline_name(document)} to the recommended rule; a harm is marked. "
    caption = (
        f"{arrows * is_changed(document)}Worthwhile effort is how far the rule pushes a member to improve the "
        "features that the study counts as desirable. Distance to approval is the effort that a refused member "
        "needs, on average, to reach the cut-off. Both are in standard deviations. The last column is the share "
        "approved once everyone has made their effort, with the cut-off where it is."
    )
    blocks = [Block("groups", "Each group", caption, table=group_table(document, rules))]
    gist = "Approval, effort and distance to approval"
    return Section("by-group", "Group by group", gist, [*blocks, approvals(document), worthwhile(document)])


def group_table(document: Document, rules: Mapping[str, Rule]) -> Table:
    """The last of the rules against the first."""
    efforts = [g.effort for split in document.baseline.splits for g in split.groups.values() if g.effort]
    write_effort, write_distance = like(e.worthwhile for e in efforts), like(e.distance for e in efforts)
    harms = {(harm.protection, harm.split, harm.group) for harm in [*rules.values()][-1].harms}

    def row(at: int, name: str, people: int) -> list[Cell]:
        figures = [rule.splits[at].groups[name] for rule in rules.values()]
        made = [group.effort for group in figures]

        def cell(values: list[float | None], write: Writer, protection: str = "") -> Cell:
            if all(value is None for value in values):
                return MISSING
            text = " → ".join(map(write, values))
            return (
                Noted(text, "harmed", True) if (protection, document.splits[at].name, name) in harms else text
            )

        return [
            name,
            count(people),
            cell([group.approval_rate for group in figures], percent, "approvals"),
            cell([effort.worthwhile if effort else None for effort in made], write_effort, "effort"),
            cell([effort.distance if effort else None for effort in made], write_distance, "distance"),
            cell([effort.approval_after_response if effort else None for effort in made], percent),
        ]

    columns = ["Group", "People", "Approved", "Worthwhile effort", "Distance to approval"]
    parts = [
        (
            Noted(f"By {split.name}", f"Approvals are counted on {counted_rows(document, split)}"),
            [
                row(at, g.name, g.people)
                for g in split.groups
                if g.name in document.baseline.splits[at].groups
            ],
        )
        for at, split in enumerate(document.splits)
    ]
    return Table([*columns, "Approved after people respond"], parts)


def _by_split(document: Document, axis_title: str, bar: Callable[[GroupFigures], Bar]) -> Panels:
    rules = shown_rules(document)
    panels = []
    for at, split in enumerate(document.splits):
        rows = [
            (name, [bar(rule.splits[at].groups[name]) for rule in rules.values()]) for name in compared(split)
        ]
        panels.append((f"By {split.name}", bars(rows, list(rules), axis_title)))
    return panels


def approvals(document: Document) -> Block:
    def bar(group: GroupFigures) -> Bar:
        return Bar(
            group.approval_rate,
            percent(group.approval_rate),
            interval(group.approval_low, group.approval_high),
        )

    caption = "The thin line is the 95% interval."
    return Block("approvals", "Who is approved", caption, _by_split(document, "Share approved", bar))


def worthwhile(document: Document) -> Block:
    groups = [group for split in document.baseline.splits for group in split.groups.values()]
    write = like(group.effort.worthwhile for group in groups if group.effort)

    def bar(group: GroupFigures) -> Bar:
        amount = group.effort.worthwhile if group.effort else None
        return Bar(amount, write(amount))

    caption = (
        "A gap can close because one group is pushed more, or because every group is pushed less. The second is "
        "levelling down."
    )
    panels = _by_split(document, "Worthwhile effort, in standard deviations", bar)
    return Block("worthwhile-effort", "How hard each group is pushed", caption, panels)


def gains_section(document: Document) -> Section | None:
    block = gains(document)
    return (
        Section("stakes", "Who gains and who loses", decisions_changed(document), [block]) if block else None
    )


def gains(document: Document) -> Block | None:
    if not is_changed(document):
        return None

    def bar(people: float | None) -> Bar:
        return Bar(
            people if people and people >= SMALLEST_CELL else None,
            "withheld" if people is None else count(people),
        )

    panels = []
    for split, figures in zip(document.splits, document.recommended.splits, strict=True):
        rows = [(name, [bar(group.lost), bar(group.gained)]) for name, group in figures.groups.items()]
        title = f"By {split.name}, among {counted_rows(document, split)}"
        panels.append((title, bars(rows, ["Newly refused", "Newly approved"], "People")))
    caption = f"The people whom the recommended rule treats differently from {baseline_name(document)}."
    caption += (
        " When either of a group’s counts is from 1 to 9, both are withheld, though the other may be large."
    )
    return Block("gains", "Decisions that change", caption, panels)
