"""A scorecard's bins, with the people in each and the points that each rule gives it."""

from itertools import pairwise

import numpy as np

from fairstakes.arrays import ratio, reciprocal
from fairstakes.assess.lineup import Entry
from fairstakes.estimate.basis import Basis
from fairstakes.estimate.cards import Card
from fairstakes.estimate.rows import Rows
from fairstakes.findings.analysis import figure, with_complement
from fairstakes.report import document
from fairstakes.rule.model import Rule
from fairstakes.rule.terms import Binned
from fairstakes.schema import too_few


def describe_card(basis: Basis | None, sample: Rows) -> list[document.CardFeature]:
    if not basis or not basis.cards:
        return []
    linear: dict[str, document.CardFeature] = {}
    for column in basis.columns.columns:
        own = linear.setdefault(
            column.owner,
            document.CardFeature(
                name=column.owner, label=column.term.label or column.owner, shape="linear", bins=[]
            ),
        )
        name = column.name.removeprefix(f"{column.owner} = ") if column.cells else "per unit"
        own.bins.append(document.Bin(name=name, interval=None, share=None, outcome_rate=None))
    return [*linear.values(), *(_feature(card, sample) for card in basis.cards)]


def card_points(basis: Basis | None, entry: Entry) -> list[list[float]] | None:
    """In the order of `describe_card`."""
    if not basis or not basis.cards or isinstance(entry.rule, Rule):
        return None
    linear: dict[str, list[float]] = {}
    for column, points in zip(
        basis.columns.columns,
        entry.rule[1:][: len(basis.columns)] * reciprocal(basis.columns.scale),
        strict=True,
    ):
        linear.setdefault(column.owner, []).append(float(points))
    cards = zip(basis.cards, basis.spans, strict=True)
    return [
        *linear.values(),
        *(card.points(entry.rule[span])[: len(_names(card))].tolist() for card, span in cards),
    ]


def _feature(card: Card, sample: Rows) -> document.CardFeature:
    term, names = card.term, _names(card)
    cells = term.cells(sample.named[card.variable.name])
    people, weights, outcomes = (
        np.bincount(cells, amounts, len(card.shares)).astype(float)
        for amounts in (sample.heads, sample.weights, sample.weights * sample.outcome)
    )
    hidden = with_complement(too_few(people), people)
    shares, rates = (np.where(hidden, np.nan, each) for each in (card.shares, ratio(outcomes, weights)))
    ends = [None, *term.cuts, None] if isinstance(term, Binned) else []
    bins = [
        document.Bin(
            name=name,
            interval=(ends[at], ends[at + 1]) if at + 1 < len(ends) else None,
            share=figure(shares[at]),
            outcome_rate=figure(rates[at]),
        )
        for at, name in enumerate(names)
    ]
    return document.CardFeature(
        name=card.variable.name, label=term.label or card.variable.name, shape=card.shape, bins=bins
    )


def _names(card: Card) -> list[str]:
    term = card.term
    if isinstance(term, Binned):
        cuts = [f"{cut:,.12g}" for cut in term.cuts]
        inner = [f"{low} < x ≤ {high}" for low, high in pairwise(cuts)]
        ordinary = [f"x ≤ {cuts[0]}", *inner, f"x > {cuts[-1]}"] if cuts else ["any value"]
    else:
        ordinary = [*term.labels, "other"]
    return [*ordinary, *(f"code {code:.12g}" for code in term.special), *["blank"] * (term.blank is not None)]
