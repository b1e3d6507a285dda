"""What the rules reward: the scorecard, and each feature's weight in the score."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from fairstakes.charts.paired import Bar
from fairstakes.report.document import Bin, CardFeature, Document, Rule
from fairstakes.report.formats import counted, fixed, like, percent, plain
from fairstakes.report.layout import Block, Cell, Noted, Row, Section, Table, bars, table
from fairstakes.report.vocabulary import RECOMMENDED, TODAY, UNCONSTRAINED, is_changed

_MOST_BARS = 16


def section(document: Document) -> Section:
    card, weights = scorecard(document), coefficients(document)
    if card:
        return Section(
            "rewards",
            "The scorecard",
            f"Points for {counted(len(document.card), 'feature')}",
            [card, weights],
        )
    return Section("rewards", "What the rule rewards", "Each feature’s weight in the score", [weights])


def _rules(document: Document) -> dict[str, Rule]:
    rules = {
        TODAY: document.today,
        UNCONSTRAINED: document.unconstrained,
        RECOMMENDED: document.recommended if is_changed(document) else None,
    }
    return {name: rule for name, rule in rules.items() if rule}


def scorecard(document: Document) -> Block | None:
    cards = {name: rule.card for name, rule in _rules(document).items() if rule.card and name != TODAY}
    if not cards:
        return None
    parts = [
        (_heading(feature), _card_rows(feature, [card[at] for card in cards.values()]))
        for at, feature in enumerate(document.card)
    ]
    outcome = "Favourable outcome" if document.metric == "AUC" else "Mean outcome"
    write = (
        percent if document.metric == "AUC" else like(b.outcome_rate for f in document.card for b in f.bins)
    )
    columns = ["Bin", "Share of people", outcome, *cards, *["Difference"] * (len(cards) > 1)]
    caption = (
        "An applicant gets the points of one bin of each feature. Neighbouring intervals with the same points are "
        "shown as one."
    )
    if len(cards) > 1:
        caption += " The last column shows where the recommended card differs from the unconstrained one."
    if document.method.form == "adjusted":
        caption += " These points are added to today’s score."
    written = [
        (heading, [[b.name, percent(b.share), write(b.outcome_rate), *cells] for b, cells in rows])
        for heading, rows in parts
    ]
    return Block("scorecard", "Points", caption, table=Table(columns, written))


def _heading(feature: CardFeature) -> Cell:
    return Noted(feature.label, "" if feature.label == feature.name else feature.name)


def _card_rows(feature: CardFeature, points: Sequence[Sequence[float]]) -> list[tuple[Bin, list[Cell]]]:
    def run_of(at: int) -> tuple[tuple[float, ...], int | None]:
        # A bin that is no interval gets a key of its own, so it is never merged.
        return tuple(card[at] for card in points), None if feature.bins[at].interval else at

    rows = []
    for (each, _), run in groupby(range(len(feature.bins)), run_of):
        cells: list[Cell] = [plain(value, 6) for value in each]
        if len(each) > 1:
            difference = each[-1] - each[0]
            cells.append(plain(difference, 6, signed=True) if difference else "")
        rows.append((_merged([feature.bins[at] for at in run]), cells))
    return rows


def _merged(bins: Sequence[Bin]) -> Bin:
    first, last = bins[0].interval, bins[-1].interval
    if len(bins) == 1 or not first or not last:
        return bins[0]
    low, high = first[0], last[1]
    if low is None:
        name = "any value" if high is None else f"x ≤ {plain(high)}"
    else:
        name = f"x > {plain(low)}" if high is None else f"{plain(low)} < x ≤ {plain(high)}"
    held = [each for each in bins if each.share != 0]
    shares = [each.share for each in held if each.share is not None]
    sums = [each.share * each.outcome_rate for each in held if each.share and each.outcome_rate is not None]
    share = sum(shares) if len(shares) == len(held) else None
    rate = sum(sums) / share if share and len(sums) == len(held) else None
    return Bin(name=name, interval=(low, high), share=share, outcome_rate=rate)


def coefficients(document: Document) -> Block:
    features, rules = document.features, _rules(document)
    order = sorted(
        range(len(features)), key=lambda i: -max(abs(rule.coefficients[i]) for rule in rules.values())
    )
    # The chart sets the baseline beside the last rule, and the table has them all.
    first, last = next(iter(rules)), [*rules][-1] if is_changed(document) else next(iter(rules))
    drawn = {name: rules[name] for name in (first, last)}
    rows = [
        (
            features[i].name,
            [Bar(rule.coefficients[i], fixed(rule.coefficients[i])) for rule in drawn.values()],
        )
        for i in order[:_MOST_BARS]
    ]
    caption = "All rules are scaled to the same strength, so that none looks fairer merely by being weaker."
    if any(rule.linear_fit < 0.9995 for rule in rules.values()):
        caption += " A rule that is not linear is shown by the straight line that fits it best."
    if len(order) > _MOST_BARS:
        caption += f" The chart shows the {_MOST_BARS} largest of {len(order)}."
    panel = bars(rows, list(drawn), "Weight for one standard deviation of the feature")
    return Block(
        "coefficients", "Each feature’s weight", caption, [("", panel)], _per_unit(document, rules, order)
    )


def _per_unit(document: Document, rules: Mapping[str, Rule], order: Sequence[int]) -> Table:
    rows: list[Row] = []
    for i in order:
        # As many digits as the weight for a standard deviation has, whatever the feature's unit.
        write = like([0.5 / document.features[i].unit])
        rows.append([document.features[i].name, *(write(rule.points[i]) for rule in rules.values())])
    return table(["Weight for one unit of the feature", *rules], rows)
