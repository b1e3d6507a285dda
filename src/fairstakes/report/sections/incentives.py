"""What each group is pushed to do, and the causes that carry effort from one feature to another."""

from fairstakes.charts.arcs import CausalGraph, Link
from fairstakes.charts.paired import Bar, PairedBars, axis_for
from fairstakes.charts.style import ROUNDING
from fairstakes.report.document import Document, Effort
from fairstakes.report.formats import Writer, fixed, like
from fairstakes.report.layout import Block, Section, table
from fairstakes.report.vocabulary import compared, shown_rules

_MOST_GROUPS, _MOST_FEATURES, _MOST_LINKS = 8, 10, 30


def section(document: Document) -> Section | None:
    blocks = [block for block in (effort(document), causes(document)) if block]
    gist = "Effort and its spill-over, feature by feature"
    return Section("incentives", "What people are pushed to do", gist, blocks) if blocks else None


def _efforts(document: Document) -> dict[str, list[Effort]]:
    """By a panel's title, the group's effort under each rule. The widest pairs come first."""
    rules, baseline = shown_rules(document).values(), document.baseline
    pairs = [(at, name) for at, figures in enumerate(baseline.splits) for name in figures.worst_pair]
    others = [(at, name) for at, split in enumerate(document.splits) for name in compared(split)]
    return {
        f"{name}, by {document.splits[at].name}": [
            made for rule in rules if (made := rule.splits[at].groups[name].effort)
        ]
        for at, name in dict.fromkeys([*pairs, *others])
    }


def effort(document: Document) -> Block | None:
    every, features = _efforts(document), document.features
    efforts = dict(list(every.items())[:_MOST_GROUPS])
    changes = [part for each in efforts.values() for made in each for part in (made.direct, made.spill_over)]
    largest = [max(map(abs, column)) for column in zip(*changes, strict=True)]
    reach = {
        i: size / features[i].unit for i, size in enumerate(largest) if size / features[i].unit > ROUNDING
    }
    if not reach:
        return None
    shown = {
        i: like([largest[i]], signed=True) for i in sorted(reach, key=lambda i: -reach[i])[:_MOST_FEATURES]
    }
    rows = {
        title: [
            (features[i].name, [_bar(made, i, features[i].unit, write) for made in each])
            for i, write in shown.items()
        ]
        for title, each in efforts.items()
    }
    axis = axis_for("Change, in standard deviations", (row for panel in rows.values() for row in panel))
    caption = (
        "People learn the rule from their peers, then work on whatever raises their score at the least cost. The "
        "amounts rest on assumed costs: use them to compare, not as forecasts. Bars share one scale, and the number "
        "beside each is the whole change in the feature’s own units."
    )
    if document.causes:
        caption += " An outline is spill-over: change that follows from effort on another feature."
    if len(shown) < len(reach) or len(efforts) < len(every):
        caption += (
            f" Shown are {len(efforts)} of {len(every)} groups and the {len(shown)} features that move most, of "
            f"{len(reach)}; results.json has them all."
        )
    series = list(shown_rules(document))
    return Block(
        "effort",
        "Feature by feature",
        caption,
        [(title, PairedBars(panel, series, axis)) for title, panel in rows.items()],
    )


def _bar(made: Effort, feature: int, unit: float, write: Writer) -> Bar:
    direct, spill_over = made.direct[feature], made.spill_over[feature]
    # Spill-over that works against the effort runs the other way from zero.
    start = direct if direct * spill_over > 0 else 0.0
    outline = (start / unit, (start + spill_over) / unit) if abs(spill_over / unit) > ROUNDING else None
    return Bar(direct / unit, write(direct + spill_over), outline=outline)


def causes(document: Document) -> Block | None:
    if not document.causes:
        return None
    strongest = sorted(document.causes, key=lambda cause: -abs(cause.weight))
    graph = CausalGraph(
        [Link(cause.cause, cause.effect, cause.weight) for cause in strongest[:_MOST_LINKS]],
        fixed={feature.name for feature in document.features if feature.cost is None},
    )
    rows = [
        [
            cause.cause,
            cause.effect,
            "estimated" if cause.estimated else "given",
            fixed(cause.weight, signed=True),
        ]
        for cause in strongest
    ]
    caption = (
        "The causes that this study assumes. Each arrow runs down from a cause to its effect. A thicker one is "
        "stronger, and a dashed one lowers its effect. A hollow dot is a feature that people cannot change directly."
    )
    if len(strongest) > _MOST_LINKS:
        caption += f" The picture shows the {_MOST_LINKS} strongest of {len(strongest)} links."
    columns = ["Cause", "Effect", "Weight", "Standard deviations of effect, for one of cause"]
    return Block("causes", "How effort spills over", caption, [("", graph)], table(columns, rows, words=3))
