"""The rules that could ship: the curve, and what the slider shows for each of them."""

from collections.abc import Callable
from dataclasses import dataclass

from fairstakes.charts.axis import Axis
from fairstakes.charts.scatter import Marker, Point, Scatter
from fairstakes.report.consequences import harms_of
from fairstakes.report.document import Document, Rule
from fairstakes.report.formats import counted, fixed, ratio
from fairstakes.report.layout import Block, Section, Table
from fairstakes.report.sections.by_group import group_table
from fairstakes.report.summary import summary
from fairstakes.report.vocabulary import (
    RECOMMENDED,
    TODAY,
    UNCONSTRAINED,
    baseline_title,
    gap_writer,
    is_changed,
    judged_rows,
    target_text,
)
from fairstakes.report.widest import only_chance_to_close

# With more groups than this, a table of groups for every rule would make the page several times larger.
_MOST_GROUPS = 40
_MOST_HARMS = 4


@dataclass(frozen=True)
class Stop:
    """What the slider shows at one position."""

    name: str
    target: str
    harm: str
    worrying: bool
    tables: list[Table]


def rule_name(document: Document, position: int) -> str:
    return f"Rule {position}{' (recommended)' * (position == document.chosen)}"


def stops(document: Document) -> list[Stop]:
    few_groups = sum(len(split.groups) for split in document.splits) <= _MOST_GROUPS
    chance = only_chance_to_close(document)

    def stop(position: int, rule: Rule) -> Stop:
        rules = {baseline_title(document): document.baseline, f"Rule {position}": rule}
        target = f"It {'meets' if rule.meets_target else 'misses'} the target of {target_text(document)}."
        target += " The gaps that it closes are within chance." * chance
        tables = [
            summary(document, rules, shares=False),
            *([group_table(document, rules)] if few_groups else []),
        ]
        harm = f"It harms {'a' if rule.harms else 'no'} group. {harms_of(rule, _MOST_HARMS)}"
        worrying = chance or not rule.meets_target or bool(rule.harms)
        return Stop(rule_name(document, position), target, harm, worrying, tables)

    return [stop(position, rule) for position, rule in enumerate(document.frontier)]


def section(document: Document) -> Section | None:
    block = trade_off(document)
    gist = f"{counted(len(document.frontier), 'rule')} to choose from, and how to ship another"
    return Section("choice", "What a fairer rule costs", gist, [block]) if block else None


def trade_off(document: Document) -> Block | None:
    if not document.frontier:
        return None
    gap = gap_writer(document)

    def incentive_gap(rule: Rule) -> tuple[float | None, float | None, float | None]:
        worst = max(rule.splits, key=lambda split: split.gap)
        return worst.gap, worst.gap_low, worst.gap_high

    def approval_ratio(rule: Rule) -> tuple[float | None, float | None, float | None]:
        measured = [split for split in rule.splits if split.approval_ratio is not None]
        worst = min(measured, key=lambda split: split.approval_ratio or 0, default=None)
        return (worst.approval_ratio, worst.ratio_low, worst.ratio_high) if worst else (None, None, None)

    panels = [
        _panel(document, incentive_gap, gap, Axis.from_zero, "Incentive gap (smaller is fairer)"),
        _panel(document, approval_ratio, ratio, Axis.around, "Approval ratio (larger is fairer)"),
    ]
    caption = (
        f"Each dot is a rule that could ship, with its widest gap, its lowest ratio and its {document.metric} on "
        f"{judged_rows(document)}. A flat stretch is fairness that costs almost nothing. The level lines show "
        "sampling error, and may run off the chart."
    )
    return Block("trade-off", "The trade-off", caption, [("", panel) for panel in panels if panel])


def _panel(
    document: Document,
    across: Callable[[Rule], tuple[float | None, float | None, float | None]],
    write: Callable[[float | None], str],
    axis: Callable[[str, list[float | None]], Axis],
    title: str,
) -> Scatter | None:
    measured = all(rule.performance is not None for rule in document.frontier)

    def point(name: str, rule: Rule, position: int) -> Point | None:
        (x, low, high), y = across(rule), rule.performance if measured else position
        return None if x is None or y is None else Point(name, x, y, low, high)

    def about(position: int, rule: Rule) -> str:
        return f"Rule {position}: {write(across(rule)[0])}, {document.metric} {fixed(rule.performance)}"

    path = {at: dot for at, rule in enumerate(document.frontier) if (dot := point(about(at, rule), rule, at))}
    named: list[tuple[Marker, str, Rule | None, int]] = [
        ("hollow", UNCONSTRAINED, document.unconstrained, 0),
        ("diamond", TODAY, document.today, 0),
        ("solid", RECOMMENDED, document.recommended if is_changed(document) else None, document.chosen or 0),
    ]
    marked = [(marker, dot) for marker, name, rule, at in named if rule and (dot := point(name, rule, at))]
    if not path or not marked:
        return None
    dots = [*path.values(), *(dot for _, dot in marked)]
    up = f"{document.metric} (higher predicts better)" if measured else "Rule"
    # A small group can make the limits so wide that they would squeeze the whole curve into a corner.
    least, most = min(dot.x for dot in dots), max(dot.x for dot in dots)
    room = max(most - least, 0.1 * abs(most)) / 2
    limits = [end for _, dot in marked for end in (dot.low, dot.high) if end is not None]
    x = axis(title, [least, most, *(min(max(end, least - room), most + room) for end in limits)])
    return Scatter(path, marked, x, Axis.around(up, [dot.y for dot in dots]))
