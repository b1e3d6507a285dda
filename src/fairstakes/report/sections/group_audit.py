"""The audit: each group against its split's reference group, and the features that tell groups apart."""

from collections.abc import Callable

from fairstakes.report.document import Comparison, Document, Interval, Rule
from fairstakes.report.formats import MISSING, Writer, between, fixed, like, percent, ratio
from fairstakes.report.input_cautions import REVEALING
from fairstakes.report.layout import Block, Cell, Noted, Row, Section, Table, table
from fairstakes.report.vocabulary import RECOMMENDED, baseline_title, is_changed, shown_rules
from fairstakes.report.worse_off import drivers_by_feature

_MOST_DRIVERS = 3


def section(document: Document) -> Section | None:
    if not document.comparisons:
        return None
    blocks = [
        _differences(document),
        _drivers(document),
        *([_errors(document)] if document.metric == "AUC" else []),
    ]
    gist = "Approval ratios, differences in score and the features that drive them"
    return Section("audit", "Against the reference group", gist, blocks)


def _parts(
    document: Document, row: Callable[[Comparison], Row], *, with_reference: bool
) -> list[tuple[Cell, list[Row]]]:
    titles = {
        "baseline": baseline_title(document),
        **({"chosen": RECOMMENDED} if is_changed(document) else {}),
    }
    parts: list[tuple[Cell, list[Row]]] = []
    for split in document.splits:
        for rule, title in titles.items():
            rows = [
                row(each)
                for each in document.comparisons
                if (each.rule, each.split) == (rule, split.name)
                and (with_reference or each.group != split.reference)
            ]
            if rows:
                parts.append((Noted(f"{title}, by {split.name}", f"Against “{split.reference}”"), rows))
    return parts


def _with_interval(figure: Interval | None, write: Writer) -> Cell:
    if figure is None:
        return MISSING
    return Noted(write(figure.value), "" if figure.low is None else between(figure.low, figure.high, write))


def _score(difference: float | None) -> str:
    return fixed(difference, 2, signed=True)


def _differences(document: Document) -> Block:
    welfare = any(each.welfare_share is not None for each in document.comparisons)
    outcome = (
        percent if document.metric == "AUC" else like(each.outcome_rate for each in document.comparisons)
    )
    columns: dict[str, Callable[[Comparison], Cell]] = {
        "Share of people": lambda each: percent(each.people_share),
        "Approval ratio": lambda each: _with_interval(each.approval_ratio, ratio),
        "Difference in score": lambda each: _with_interval(each.standardised_difference, _score),
    }
    caption = (
        "Here the approval ratio is a group’s approval rate over the reference group’s. The difference in mean score "
        "is in standard deviations. Ranges are 95% intervals."
    )
    if document.metric:
        columns["Actual outcome"] = lambda each: outcome(each.outcome_rate)
        columns["Outcome that the score expects"] = lambda each: outcome(each.expected_rate)
        caption += " Where the actual outcome is above the expected one, the score underrates the group."
    if welfare:
        columns["Share of welfare weight"] = lambda each: percent(each.welfare_share)
    parts = _parts(
        document, lambda each: [each.group, *(write(each) for write in columns.values())], with_reference=True
    )
    return Block("comparisons", "Approvals and scores", caption, table=Table(["Group", *columns], parts))


def _drivers(document: Document) -> Block:
    most = min(_MOST_DRIVERS, len({feature.owner for feature in document.features}))

    def row(each: Comparison) -> Row:
        parts = sorted(drivers_by_feature(document, each.drivers).items(), key=lambda part: -abs(part[1]))
        rest = sum(size for _, size in parts[most:])
        named = [Noted(name, _score(size)) if round(size, 2) else "" for name, size in parts[:most]]
        return [each.group, *named, _score(rest), _score(each.unexplained)]

    columns = ["Group", *["Largest driver", "Second", "Third"][:most], "Other features", "Unexplained"]
    caption = (
        "What each feature adds to a group’s difference in mean score, in standard deviations of the score. "
        "The unexplained part is what no straight line through these features accounts for."
    )
    return Block(
        "drivers",
        "What drives each difference",
        caption,
        table=Table(columns, _parts(document, row, with_reference=False), most + 1),
    )


def _errors(document: Document) -> Block:
    rules = shown_rules(document)

    def row(at: int, name: str, under: list[Rule]) -> Row:
        groups = [rule.splits[at].groups[name] for rule in under]
        return [
            name,
            " → ".join(percent(group.true_positive_rate) for group in groups),
            " → ".join(percent(group.false_positive_rate) for group in groups),
        ]

    parts = [
        (
            f"By {split.name}",
            [row(at, name, list(rules.values())) for name in document.baseline.splits[at].groups],
        )
        for at, split in enumerate(document.splits)
    ]
    columns = ["Group", "Approved, of those with a favourable outcome", "Approved, of the others"]
    return Block("error-rates", "Error rates", " → ".join(rules) + ".", table=Table(columns, parts))


def proxies_section(document: Document) -> Section | None:
    if not document.proxies:
        return None

    def tells(auc: float | None, alone: bool) -> Cell:
        revealing = alone and auc is not None and auc >= REVEALING
        return Noted(fixed(auc, 2), "a proxy", True) if revealing else fixed(auc, 2)

    refitted = any(proxy.adds is not None for proxy in document.proxies)
    ordered = sorted(document.proxies, key=lambda p: (p.feature is None, -max(auc or 0 for auc in p.tells)))
    rows = [
        [
            "All features together" if proxy.feature is None else proxy.feature,
            *(tells(auc, proxy.feature is not None) for auc in proxy.tells),
            *([fixed(proxy.adds), ratio(proxy.approval_ratio_without)] if refitted else []),
        ]
        for proxy in ordered
    ]
    columns = ["Feature", *(f"Tells {split.name}" for split in document.splits)]
    caption = (
        "How well a feature tells the most recognisable group from the rest, as an AUC: 0.5 is not at all, and 1 is "
        f"with certainty. From {REVEALING}, the feature stands in for the group."
    )
    if refitted:
        columns += [f"{document.metric} lost without it", "Approval ratio without it"]
        caption += " The last two columns are for the unconstrained rule, fitted again without the feature."
    block = Block("proxy-table", "What each feature gives away", caption, table=table(columns, rows))
    return Section("proxies", "Proxies", "Features that tell the groups apart", [block])
