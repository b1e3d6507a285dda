"""What the findings rest on: the assumptions about each feature, and the rows."""

from fairstakes.report.document import Document, Feature
from fairstakes.report.numbers import count, like
from fairstakes.report.parts import Table, table

_SIGNS = {"+": "never negative", "-": "never positive", None: "free"}
_ROLES = {
    "compared": "Compared",
    "too small": "Too small to compare",
    "unknown": "Unknown, so compared with no one",
}


def features(document: Document) -> Table:
    rows = []
    for feature in document.features:
        write = like([feature.scale])
        name = feature.name if feature.value == feature.name else f"{feature.name}\n{feature.value}"
        assumed = [_cost(feature), feature.better, _SIGNS[feature.sign], f"{feature.desirability:g}"]
        rows.append([name, *assumed, write(feature.mean), write(feature.scale)])
    columns = ["Feature", "Cost of effort", "Better", "Points", "Desirability", "Mean", "Standard deviation"]
    return table(columns, rows, words=4)


def _cost(feature: Feature) -> str:
    """The commonest cost once, after the groups that pay another."""
    if feature.cost is None:
        return "fixed"
    costs = list(feature.cost.values())
    usual = max(sorted(costs), key=costs.count)
    special = [f"{cost:g} for {group}" for group, cost in feature.cost.items() if cost != usual]
    return "; ".join([*special, f"otherwise {usual:g}"]) if special else f"{usual:g}"


def groups(document: Document) -> Table:
    rows = [
        [
            group.name,
            _ROLES[group.role] + (" (the reference)" if group.name == document.reference else ""),
            count(group.fitted),
            count(group.held_out),
        ]
        for group in document.groups
    ]
    return table(["Group", "Role", "Rows fitted", "Rows held out"], rows, words=2)


def left_out(document: Document) -> Table:
    rows = [[entry.reason, entry.group, count(entry.rows)] for entry in document.rows.left_out]
    return table(["Why rows were left out", "Group", "Rows"], rows, words=2)
