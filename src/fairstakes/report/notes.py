"""The findings that are for the reader who goes on to the method."""

from fairstakes.report.alerts import Said
from fairstakes.report.cautions import fragile_gain
from fairstakes.report.document import Document
from fairstakes.report.formats import count, whole_percent

_LOOSE_FIT = 0.8


def notes(document: Document) -> Said:
    # A note only: nearly any gap is swamped when one group finds everything twice as hard.
    if fragile := fragile_gain(document, ("costs",)):
        yield "costs-matter", fragile
    if any(split.from_probabilities for split in document.splits):
        yield (
            "probabilities",
            "Groups are probabilities, not labels. Weighting by them blurs the groups together, which tends to "
            "understate gaps; where they are built from something that the features also reflect, such as "
            "address, gaps can be overstated instead. The confidence limits do not count this bias.",
        )
    if document.search and not document.method.exact:
        yield (
            "not-exact",
            "The search cannot try every rule. Each that it found keeps its limits, but a better one may exist.",
        )
    if document.today and document.today.linear_fit < _LOOSE_FIT:
        yield (
            "loose-fit",
            f"A linear rule on these features explains only {whole_percent(document.today.linear_fit)} of today’s "
            "score, so its points by feature, its drivers and its distances to approval are rough.",
        )
    if document.rows.sampled:
        yield (
            "sampled",
            f"The steps that hold rows in memory used a seeded sample of {count(document.rows.sampled)} rows. "
            "The incentive gaps, and the approval rates and performance reported, do not rest on that sample alone.",
        )
