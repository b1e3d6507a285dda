"""What the findings rest on: the assumptions about each feature, and the rows."""

from fairstakes.report.document import Document, Feature
from fairstakes.report.numbers import count, like
from fairstakes.report.parts import Table, table

_SIGNS = {"+": "not negative", "-": "not positive", None: "any"}
_ROLES = {
    "compared": "Compared",
    "too small": "Too small to compare",
    "unknown": "Unknown, so compared with no one",
}


def features(document: Document) -> Table:
    rows = []
    for feature in document.features:
        write, changeable = like([feature.scale]), feature.cost is not None
        # No direction is "better" for a feature such as age, on which no effort counts.
        better = feature.better if changeable and feature.desirability else ""
        desirability = f"{feature.desirability:g}" if changeable else ""
        assumed = [_cost(feature), better, _SIGNS[feature.sign], desirability]
        rows.append([feature.name, feature.value, *assumed, write(feature.mean), write(feature.scale)])
    columns = ["Feature", "Computed from", "Cost of effort", "Better", "Sign", "Desirability"]
    return table([*columns, "Mean", "Standard deviation"], rows, words=5)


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
    by_reason: dict[str, list[list[str]]] = {}
    for entry in document.rows.left_out:
        by_reason.setdefault(entry.reason, []).append([entry.group, count(entry.rows)])
    return Table(["Left out, by reason and group", "Rows"], list(by_reason.items()))
