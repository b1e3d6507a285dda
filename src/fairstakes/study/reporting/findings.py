"""What would embarrass the user later, said now."""

import numpy as np

from fairstakes.fitting.fit import Fit
from fairstakes.report.document import Document, Finding
from fairstakes.settings import Settings
from fairstakes.study.reporting.cautions import Said, cautions_of, fragile_gain
from fairstakes.study.reporting.verdict import gap_text, level, target_text

_LOOSE_FIT = 0.8


def findings_of(document: Document, settings: Settings, fit: Fit) -> list[Finding]:
    cautions = cautions_of(document, settings, fit)
    return [
        *(Finding(code=code, level="alert", text=text) for code, text in _alerts(document, fit)),
        *(Finding(code=code, level="caution", text=text) for code, text in cautions),
        *(Finding(code=code, level="note", text=text) for code, text in _notes(document, settings)),
    ]


def _alerts(document: Document, fit: Fit) -> Said:
    base, chosen, target = document.frontier[0], document.frontier[document.chosen], document.target
    reason = fit.choice.reason
    if reason == "no gap" and base.gap < -1e-9:
        yield (
            "no-gap",
            "The privileged group is pushed less than every other already, so there is no gap to close.",
        )
    elif reason == "no gap":
        yield (
            "no-gap",
            "Under these assumptions there is no gap to close: the groups respond alike, or no desirable feature "
            "can be changed. That is no evidence of fairness. Review cost, desirability and how peers learn.",
        )
    elif reason == "chance" and fit.chance:
        yield (
            "chance",
            f"The gap cannot be told from chance: it is {gap_text(document, base.gap)}, and shuffled groups "
            f"would show up to {gap_text(document, fit.chance.gap)}. To close it would be to fit noise.",
        )
    elif reason == "met" and not document.chosen and target.kind == "max_drop":
        cause = "costs more than is allowed" if len(document.frontier) > 1 else "is this one made weaker"
        yield "no-fairer", f"No fairer rule is on offer: each one on the frontier {cause}."
    if reason == "thin":
        best = fit.choice.chosen
        supported = (
            f"a gap of at most {gap_text(document, best.gap_high)}"
            if np.isfinite(best.gap_high)
            else "no limit"
        )
        if target.kind == "reduce_by":
            supported = f"a cut of {best.least_reduction:.0%}" if best.least_reduction > 0 else "no sure cut"
        yield (
            "thin-data",
            f"Target not met: the data is too thin to promise {target_text(document)}{level(target.confidence)}. "
            f"The most that it can promise is {supported}, and the rule that does so is chosen. For a cheaper "
            "one, ask for less, ask by max_drop, or set confidence = false.",
        )
    elif reason == "unreachable":
        yield (
            "target-missed",
            f"Target not met: no rule on the frontier reaches {target_text(document)}. The nearest is chosen, "
            f"with a gap of {gap_text(document, chosen.gap)}.",
        )
    elif not target.met:
        yield "target-missed", f"Target not met: the data cannot show {target_text(document)}."
    if chosen.approval_rate in (0, 1):
        whom = "everyone" if chosen.approval_rate else "nobody"
        yield (
            "one-decision",
            f"The chosen rule approves {whom}, so equal approval rates say nothing of fairness.",
        )


def _notes(document: Document, settings: Settings) -> Said:
    # A note only: nearly any gap is swamped when one group finds everything twice as hard.
    if fragile := fragile_gain(document, costs=True):
        yield "costs-matter", f"The gain rests on the costs assumed. {fragile}"
    if settings.groups.probabilities:
        yield (
            "probabilities",
            "Groups are probabilities, not labels. Weighting by them blurs the groups together, which tends to "
            "understate gaps; where they are built from something that the features also reflect, such as "
            "address, gaps can be overstated instead. The confidence limits do not count this bias.",
        )
    if not document.method.exact:
        yield "not-exact", "Each rule on this frontier keeps its tolerance, but a better one may exist."
    if (
        document.scorecard
        and (linear_fit := document.scorecard.linear_fit) is not None
        and linear_fit < _LOOSE_FIT
    ):
        yield (
            "loose-fit",
            f"A linear rule on these features explains only {linear_fit:.0%} of today’s score, so its gap is "
            "that of a rough likeness.",
        )
    if document.rows.sampled:
        yield (
            "sampled",
            f"Medians, cut-offs, the {document.metric} used to choose, the scorecard’s linear fit and the welfare "
            f"comparison use a seeded sample of {document.rows.sampled:,} rows. The game and the reported "
            f"{document.metric} and approval rates use every row.",
        )
