"""Columns that give the outcome away, alone or together, as those filled in after the decision do."""

from functools import partial

import numpy as np

from fairstakes.arrays import Bools, Floats, Ints
from fairstakes.drafting.association import auc_of_scores
from fairstakes.drafting.proposals import Proposal
from fairstakes.drafting.toml_text import percent, some_of
from fairstakes.estimate.design import Design
from fairstakes.estimate.regression import derivatives
from fairstakes.schema import SMALLEST_CELL
from fairstakes.solvers.logistic import log_loss, minimise_loss

# Nothing known of an applicant beforehand predicts a loan this well.
TOO_GOOD = 0.975
_MOST_TOGETHER = 6
_MOST_ROWS = 5000


def in_one_outcome(marked: Bools, good: Bools, chance: float = 1e-4) -> bool:
    """Whether the marked rows all have one outcome, where that would seldom come about by chance."""
    for side in good, ~good:
        # A large table has a few slips of the keyboard.
        slips = np.count_nonzero(marked & ~side)
        expected = marked.sum() * (1 - side.mean())
        if slips <= expected / 300 and side.mean() ** marked.sum() < chance:
            return True
    return False


def leak_by_pattern(proposal: Proposal, good: Bools) -> str | None:
    """A blank or a label that one of the outcomes always has, or never has."""
    labels = proposal.labels
    if labels.blank.any() and in_one_outcome(~labels.blank, good):
        return "it is filled in for one outcome only"
    for side in good, ~good:
        counts = np.bincount(labels.codes[side] + 1)
        code = int(counts.argmax()) - 1
        usual = labels.codes == code
        what = (
            "blank"
            if code < 0
            else repr(labels.names[code])
            if labels.people[code] >= SMALLEST_CELL
            else "the same"
        )
        if in_one_outcome(~usual, good, 1e-9) and usual[side].mean() > 0.99:
            return f"it is {what} on every row of one outcome"
        # As who bought the loan is: a few slips aside, it exists only where the loan was made.
        if side is not good and side.sum() >= 50 and usual[side].mean() >= 0.98 and usual[good].mean() <= 0.6:
            return f"it is {what} on nearly every unfavourable row, and on {percent(usual[good].mean())} of the others"
        if usual[side].mean() >= 0.4 and in_one_outcome(usual, good, 1e-9):
            return f"it is {what} on {percent(usual[side].mean())} of one outcome's rows, and on no others"
    return None


def leave_out_joint_leaks(proposals: list[Proposal], good: Bools, halves: Bools, bar: float) -> float:
    """Comment out the few columns that together reach an AUC of `bar`. Returns the AUC of the others.

    What was repaid and what was lent give a default away, though neither does alone. Of such a set, a column
    that tells far less than another on its own is kept, since it was probably known beforehand.
    """
    rows = np.concatenate([np.flatnonzero(side)[:_MOST_ROWS] for side in (good, ~good)])
    if np.bincount(2 * good[rows] + halves[rows], minlength=4).min() < 20:
        return 0.5
    model = _JointModel(proposals, rows, good[rows], halves[rows])
    left = list(range(len(proposals)))
    while len(left) > 1 and (overall := model.auc(left)) >= 0.85:
        ranked = model.most_needed(left)[:_MOST_TOGETHER]
        aucs = [model.auc(ranked[:size], logistic=True) for size in range(1, len(ranked) + 1)]
        if max(aucs) < bar:
            return max(overall, *aucs)
        size = next(size for size, auc in enumerate(aucs, 1) if auc >= max(aucs) - 0.005)
        strongest = max(proposals[at].auc for at in ranked[:size])
        guilty = [
            at for at in ranked[:size] if proposals[at].auc >= min(0.25 + strongest / 2, strongest - 0.05)
        ]
        left = [at for at in left if at not in guilty]
        if not left:
            return max(aucs)
        for at in guilty:
            others = [proposals[other].name for other in ranked[:size] if other != at]
            together = f"with {some_of(others)}, " if others else ""
            proposals[at].reason = f"{together}it gives the outcome away (AUC {aucs[size - 1]:.2f})"
            proposals[at].doubt = "leak"
        # Columns that are filled in afterwards seldom come alone.
        bar = min(bar, 0.95) if bar <= TOO_GOOD else bar
    return model.auc(left) if left else 0.5


class _JointModel:
    """Regressions of the outcome on each column's bins, its amount and its logarithm, judged on other rows."""

    def __init__(self, proposals: list[Proposal], rows: Ints, good: Bools, fitted: Bools) -> None:
        blocks = [_terms(proposal, rows, good, fitted) for proposal in proposals]
        self._places = np.split(np.arange(sum(map(len, blocks))), np.cumsum([len(block) for block in blocks]))
        terms = np.concatenate(blocks)
        terms -= terms[:, fitted].mean(axis=1, keepdims=True)
        terms /= np.maximum(terms[:, fitted].std(axis=1, keepdims=True), 1e-12)
        self._fitted, self._judged = terms[:, fitted], terms[:, ~fitted]
        self._good, self._judged_good = good[fitted].astype(float), good[~fitted]
        self._gram = self._fitted @ self._fitted.T + 1e-3 * np.eye(len(terms))
        self._moments = self._fitted @ self._good

    def auc(self, columns: list[int], *, logistic: bool = False) -> float:
        terms = self._terms_of(columns)
        if logistic:
            design = np.vstack([np.ones(len(self._good)), self._fitted[terms]])
            loss = partial(derivatives, Design.plain(design), log_loss, self._good, design[0])
            start, ridges = np.zeros(len(design)), np.r_[0.0, np.full(len(terms), 1e-3)]
            slopes = minimise_loss(loss, start, ridges=ridges, last_step=0.1)[0][1:]
        else:
            slopes = np.linalg.solve(self._gram[np.ix_(terms, terms)], self._moments[terms])
        return auc_of_scores(slopes @ self._judged[terms], self._judged_good)

    def most_needed(self, columns: list[int]) -> list[int]:
        """The columns in the reverse of the order in which backward elimination drops them."""
        left, dropped = list(columns), list[int]()
        while left:
            terms = self._terms_of(left)
            inverse = np.linalg.inv(self._gram[np.ix_(terms, terms)])
            slopes = inverse @ self._moments[terms]
            blocks = np.split(np.arange(len(terms)), np.cumsum([len(self._places[at]) for at in left])[:-1])
            losses = [slopes[own] @ np.linalg.solve(inverse[np.ix_(own, own)], slopes[own]) for own in blocks]
            dropped += [left[at] for at in np.argsort(losses)[: max(len(left) // 8, 1)]]
            left = [at for at in left if at not in dropped]
        return dropped[::-1]

    def _terms_of(self, columns: list[int]) -> Ints:
        return np.concatenate([self._places[at] for at in columns])


def _terms(proposal: Proposal, rows: Ints, good: Bools, fitted: Bools) -> Floats:
    bins, size = proposal.bins[rows], proposal.bins.max() + 1
    goods, bads = (np.bincount(bins[fitted & side], minlength=size) for side in (good, ~good))
    rate = good[fitted].mean()
    terms = [np.log((goods + 10 * rate) / (bads + 10 * (1 - rate)))[bins]]
    if proposal.amounts is not None:
        amounts = np.nan_to_num(proposal.amounts[rows], nan=np.nanmedian(proposal.amounts))
        terms += [amounts, np.arcsinh(100 * amounts / (np.abs(amounts).mean() or 1))]
    return np.array(terms)
