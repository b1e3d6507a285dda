"""Whether a later table's applicants are like the study's.

With `p` the study's shares by cell and `q` the later ones, the population stability index is
`Σ (q − p) · ln(q / p)`. A cell that was too small to save joins the largest, in both.
"""

from dataclasses import replace

import numpy as np

from fairstakes.arrays import Floats
from fairstakes.production.contents import RuleContents
from fairstakes.production.monitoring.alerting import Chance, Thresholds
from fairstakes.production.monitoring.counting import Cell, Cells, Totals
from fairstakes.production.monitoring.monitor_record import BinShares, Check, Kind
from fairstakes.production.profile import Distribution, Profile
from fairstakes.report.formats import fixed, listed, percent
from fairstakes.rule.model import Rule
from fairstakes.rule.points import points_table
from fairstakes.rule.terms import Categorical, Term
from fairstakes.schema import SMALLEST_CELL

_LIKE_A_NEW_UNIT = 1.0


def stability_index(study: Floats, later: Floats, size: float) -> float:
    """From shares by cell. A cell that is now empty counts as half a person, so that the index is finite."""
    saved, later = study > 0, later.copy()
    later[study.argmax()] += later[~saved].sum()
    p, q = study[saved], later[saved]
    q = np.where(q > 0, q, np.minimum(0.5 / size, p))
    return float((q - p) @ np.log(q / p))


class Stability:
    def __init__(self, rule: RuleContents, profile: Profile, totals: Totals, thresholds: Thresholds) -> None:
        self._rule, self._profile, self._totals, self._thresholds = rule, profile, totals, thresholds
        self.count = 2 + 3 * len(rule.features) + len(totals.unseen)
        self.score_bins = _bin_shares(profile.score, None, totals.score)
        self.feature_bins = {
            name: _bin_shares(profile.features[name], term, totals.features[name])
            for name, term in rule.features.items()
        }

    def checks(self, false_alarm: float) -> list[Check]:
        """At most `count` of them can be alerts, each with this chance on a like sample."""
        profile, totals = self._profile, self._totals
        chance = Chance(false_alarm, profile.effective_size, totals.effective_size(totals.scored))
        checks = [
            self._not_scored(chance),
            self._index(None, profile.score, totals.score, self.score_bins, chance),
        ]
        for name, term in self._rule.features.items():
            saved = profile.features[name]
            checks.append(self._index(name, saved, totals.features[name], self.feature_bins[name], chance))
            checks.append(self._blanks(name, term, chance))
            if isinstance(term, Categorical):
                checks.append(self._unseen(name, term, chance))
            checks += self._rare(name, term, chance)
        return checks

    def _index(
        self, name: str | None, saved: Distribution, cells: Cells, bins: list[BinShares], chance: Chance
    ) -> Check:
        study, index, limit, alert = np.array(saved.shares), None, None, None
        if bins:
            later = np.array([cells[at].weight for at in range(len(study))]) / cells.weight
            chance = replace(chance, size=self._totals.effective_size(cells))
            index = stability_index(study, later, chance.size)
            limit = max(self._thresholds.max_psi, chance.highest_psi(int(np.count_nonzero(study))))
            if index > limit:
                most = max(bins, key=lambda shares: (shares.now or 0) - (shares.study or 0))
                alert = (
                    f"{name or 'The score'} has shifted: its stability index is {fixed(index, 2)}, above the limit "
                    f"of {fixed(limit, 2)}. The bin that grew most, {listed([most.bin])}, now has {percent(most.now)} "
                    f"of rows, against {percent(most.study) if most.study else 'almost none'} in the study."
                )
                if name and saved.cuts and index > _LIKE_A_NEW_UNIT:
                    alert += " Check that its unit is the same."
        return Check(check="stability", subject=name, study=None, now=index, limit=limit, alert=alert)

    def _blanks(self, name: str, term: Term, chance: Chance) -> Check:
        # Of blanks that cannot be scored, the profile has only the share of rows that had any.
        bound = term.blank is None and self._profile.unscored
        usual, blanks = bound or self._profile.features[name].shares[-1], self._totals.blanks[name]
        said = f"are blank in {name}, against {'at most ' * bool(bound)}{percent(usual)} in the study."
        check = self._share("blanks", name, blanks[True], blanks.weight, usual, 1, chance, said)
        return check.model_copy(update={"study": None}) if bound else check

    def _not_scored(self, chance: Chance) -> Check:
        totals, usual = self._totals, self._profile.unscored
        problems = totals.problems.commonest()
        said = "could not be scored." + (f" Most often, {'; '.join(problems)}." if problems else "")
        return self._share(
            "not scored", None, totals.scored[False], totals.scored.weight, usual, 1, chance, said
        )

    def _unseen(self, name: str, term: Categorical, chance: Chance) -> Check:
        # Labels that few people held were not saved by name, and are somewhere among the other labels.
        at_most = 0.0 if term.complete else self._profile.features[name].shares[len(term.labels)]
        unseen, labels = self._totals.unseen[name], self._totals.unseen_labels[name].commonest()
        example = f", such as {listed(label[:40] for label in labels)}" if labels else ""
        said = f"have a label for {name} that the rule does not know{example}."
        check = self._share("unseen labels", name, unseen[True], unseen.weight, at_most, 1, chance, said)
        if labels and not check.alert:
            # However many they were together, no one of them had ten people.
            commonest = self._totals.unseen_labels[name][labels[0]]
            alone = self._share("unseen labels", name, commonest, unseen.weight, 0.0, 1, chance, said)
            check = alone if alone.alert else check
        return check if term.complete else check.model_copy(update={"study": None})

    def _rare(self, name: str, term: Term, chance: Chance) -> list[Check]:
        """The listed labels and the codes that the index cannot see, as they were too rare to save."""
        shares, cells = self._profile.features[name].shares, self._totals.features[name]
        named = {
            at: f"{code:.15g}" for at, code in enumerate(term.special, len(shares) - 1 - len(term.special))
        }
        named |= enumerate(term.labels if isinstance(term, Categorical) else ())
        rare = [at for at in named if not shares[at]]
        if not rare or not cells.weight:
            return []
        together = Cell(sum(cells[at].weight for at in rare), max(cells[at].people for at in rare))
        names = listed(named[at] for at in rare)
        said = f"have a value of {name} that fewer than ten people had in the study, one of {names}."
        check = self._share("rare values", name, together, cells.weight, 0.0, len(rare), chance, said)
        return [check.model_copy(update={"study": None})]

    def _share(
        self,
        kind: Kind,
        name: str | None,
        cell: Cell,
        total: float,
        usual: float,
        cells: int,
        chance: Chance,
        said: str,
    ) -> Check:
        """A share that may not rise. The study may have had up to nine people in each of `cells` unrecorded."""
        rise = self._thresholds.max_blank_rise if kind == "blanks" else self._thresholds.max_share_rise
        at_most = max(usual, cells * (SMALLEST_CELL - 1) / chance.study_size)
        limit = max(usual + rise * (1 - usual), chance.highest_share(at_most))
        now = cell.weight / total if cell.can_be_shown else None
        alert = f"{percent(now)} of rows {said}" if now and now > limit else None
        return Check(check=kind, subject=name, study=usual, now=now, limit=limit, alert=alert)


def _bin_shares(saved: Distribution, term: Term | None, cells: Cells) -> list[BinShares]:
    """Empty if no bin has ten people."""
    found = [cells[at] for at in range(len(saved.shares))]
    if sum(cell.people for cell in found) < SMALLEST_CELL:
        return []
    hidden = np.array([not cell.can_be_shown for cell in found])
    later = np.array([cell.weight for cell in found]) / cells.weight
    later[np.where(hidden, 0, later).argmax()] += later[hidden].sum()
    binning = saved.binning(term).model_copy(update={"blank": 0.0})
    names = points_table(Rule(features={"": binning}, cut_off=0.0))["bin"][1:]
    return [
        BinShares(bin=name, study=study or None, now=None if small else float(now))
        for name, study, now, small in zip(names, saved.shares, later, hidden, strict=True)
        if study or now
    ]
