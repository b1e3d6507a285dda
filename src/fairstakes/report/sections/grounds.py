"""What the findings rest on: the assumptions, the rows and the method."""

from fairstakes.charts.paired import Bar
from fairstakes.report.consequences import where_the_cut_holds
from fairstakes.report.document import Document, Feature
from fairstakes.report.formats import count, joined, like, plain
from fairstakes.report.layout import Block, Row, Section, Table, bars, table
from fairstakes.report.vocabulary import gap_writer, is_changed, shown_rules
from fairstakes.report.widest import by_split, incentive_gaps

_SIGNS = {"+": "not negative", "-": "not positive", None: "any"}
_ROLES = {
    "compared": "Compared",
    "too small": "Too small to compare",
    "unknown": "Unknown, so compared with no one",
}
_DISCREPANCIES = {"l1": "ℓ1", "squared_l2": "squared ℓ2"}


def assumptions_section(document: Document) -> Section:
    blocks = [block for block in (sensitivity(document), _features(document)) if block]
    return Section(
        "assumptions", "Assumptions", "What the study assumes, and what changes if it is wrong", blocks
    )


def method_section(document: Document) -> Section:
    study = Block(
        "study",
        "The study, to run it again",
        f"Save this as study.toml, then use “fairstakes {'run' if document.search else 'audit'} study.toml”.",
        listing=document.method.study,
    )
    blocks = [block for block in (_rows(document), _left_out(document), _method(document), study) if block]
    return Section("basis", "Rows and method", "The data, the method and the study file", blocks)


def sensitivity(document: Document) -> Block | None:
    if not document.sensitivity:
        return None
    gap, titles = gap_writer(document), list(shown_rules(document))
    split, before, after = max(
        incentive_gaps(document) or by_split(document), key=lambda each: each.before.gap
    )
    cases = [("As assumed", before.gap, after.gap)]
    cases += [(case.change, case.baseline_gap, case.chosen_gap) for case in document.sensitivity]
    rows = [(name, [Bar(size, gap(size)) for size in sizes[: len(titles)]]) for name, *sizes in cases]
    caption = f"The incentive gap by {split.name} when one assumption is changed, but not the rules."
    if is_changed(document):
        caption += f" {where_the_cut_holds(document)}"
    return Block(
        "sensitivity", "If the assumptions are wrong", caption, [("", bars(rows, titles, "Incentive gap"))]
    )


def _features(document: Document) -> Block:
    rows: list[Row] = []
    for feature in document.features:
        write, changeable = like([feature.scale]), feature.cost is not None
        # No direction is "better" for a feature such as age, on which no effort counts.
        better = feature.better if changeable and feature.desirability else ""
        assumed = [
            _cost(feature),
            better,
            _SIGNS[feature.sign],
            plain(feature.desirability) if changeable else "",
        ]
        rows.append([feature.name, feature.value, *assumed, write(feature.mean), write(feature.scale)])
    columns = ["Feature", "Computed from", "Cost of effort", "Better", "Sign", "Desirability", "Mean"]
    caption = (
        "Costs, desirability, causes and how peers learn the rule are the analyst’s assumptions, not findings. A cost "
        "is for a squared standard deviation of effort; a fixed feature takes no direct effort."
    )
    return Block(
        "features", "Each feature", caption, table=table([*columns, "Standard deviation"], rows, words=5)
    )


def _cost(feature: Feature) -> str:
    """The commonest cost once, after the groups that pay another."""
    if feature.cost is None:
        return "fixed"
    costs = list(feature.cost.values())
    usual = max(sorted(set(costs)), key=costs.count)
    special = [f"{plain(cost, 6)} for {group}" for group, cost in feature.cost.items() if cost != usual]
    return f"{joined(special, 8)}; otherwise {plain(usual, 6)}" if special else plain(usual, 6)


def _rows(document: Document) -> Block:
    rows, method = document.rows, document.method
    used = f"{count(rows.read)} read and {count(rows.used)} used"
    if rows.held_out:
        used += f": {count(rows.fitted)} to fit the rules, and {count(rows.held_out)} held out to test them"
    facts = {"Rows": f"{used}.", "Read as": "\n".join(method.files), "Fingerprint": method.fingerprint}
    parts = [
        (
            f"By {split.name}",
            [
                [
                    group.name,
                    _ROLES[group.role] + " (the reference)" * (group.name == split.reference),
                    count(group.people),
                ]
                for group in split.groups
            ],
        )
        for split in document.splits
    ]
    caption = (
        "A rule is only as true as the outcome that it was fitted to. Repayment is seen for approved loans alone, and "
        "a past decision is not merit: any bias in the outcome is carried into every rule here."
    )
    shown = {name: text for name, text in facts.items() if text}
    return Block(
        "rows", "Rows", caption, table=Table(["Group", "Role", "People"], parts, words=2), facts=shown
    )


def _left_out(document: Document) -> Block | None:
    by_reason: dict[str, list[Row]] = {}
    for entry in document.rows.left_out:
        by_reason.setdefault(entry.reason, []).append([entry.group, count(entry.rows)])
    figures = Table(["Reason and group", "Rows"], list(by_reason.items()))
    return Block("left-out", "Rows left out", table=figures) if by_reason else None


def _method(document: Document) -> Block:
    method, rule, gap = document.method, document.recommended, gap_writer(document)
    measure = _DISCREPANCIES.get(method.discrepancy, method.discrepancy)
    chance = [
        f"{gap(split.chance_gap)} by {split.name}"
        for split in document.splits
        if split.chance_gap is not None
    ]
    solution = {
        "The paper’s tolerance β": rule.tolerance,
        "Loss": rule.loss,
        "Duality gap": rule.duality_gap,
        "Prediction error after people respond": method.prediction_error,
    } | {f"Bound on the loss ({name.replace('_', ' ')})": bound for name, bound in method.bounds.items()}
    facts = {
        "Objective": method.objective if document.search else "",
        "Incentive gap": (
            f"The {measure} discrepancy between two groups’ desirable effort, feature by feature, for the widest pair. "
            "Every rule is scaled so that its score has the same standard deviation."
        ),
        "Chance": f"With people put into groups at random, the incentive gap stays under {joined(chance)}."
        if chance
        else "",
        "Peer learning": f"People learn the rule by {method.learning}.",
        "Solution": "\n".join(
            f"{name}: {plain(value, 4)}" for name, value in solution.items() if value is not None
        ),
        "Versions": ", ".join(f"{name} {version}" for name, version in method.versions.items()),
    }
    return Block("method", "Method", facts={name: text for name, text in facts.items() if text})
