"""The page: one file that holds its own style and script. Its charts are plain HTML and SVG."""

from fairstakes.report.alerts import rows_left_out
from fairstakes.report.document import Document
from fairstakes.report.formats import count, counted, joined
from fairstakes.report.sections import (
    by_group,
    grounds,
    group_audit,
    incentives,
    refused,
    rewards,
    search_record,
    trade_off,
    valued,
)
from fairstakes.report.sentences import worries
from fairstakes.report.summary import key, summary
from fairstakes.report.templating import asset, templates_in
from fairstakes.report.verdict import answers, headline
from fairstakes.report.vocabulary import shown_rules
from fairstakes.schema import SMALLEST_CELL

# In the page's order. A function returns None when the study has nothing for it to show.
_SECTIONS = (
    by_group.section,
    by_group.gains_section,
    trade_off.section,
    rewards.section,
    group_audit.section,
    group_audit.proxies_section,
    incentives.section,
    refused.section,
    valued.section,
    search_record.section,
    grounds.assumptions_section,
    grounds.method_section,
)
_TEMPLATES = templates_in("fairstakes.report", "templates")


def render(document: Document) -> str:
    """Write the report.

    Parameters
    ----------
    document : Document
        The results of a run or an audit, with their findings.

    Returns
    -------
    str
        An HTML page that needs no network and no other file.
    """
    return _TEMPLATES.get_template("page.html").render(
        document=document,
        scope=_scope(document),
        rows_left_out=rows_left_out(document),
        headline=headline(document),
        worries=worries(document),
        answers=answers(document),
        summary=summary(document, shown_rules(document)),
        key=key(document),
        sections=[section for build in _SECTIONS if (section := build(document))],
        stops=trade_off.stops(document),
        smallest_cell=SMALLEST_CELL,
        style=asset("page.css"),
        script=asset("page.js"),
    )


def _scope(document: Document) -> str:
    kind = "Fairness review" if document.search else "Audit of today’s rule"
    features = counted(len({feature.owner for feature in document.features}), "feature")
    splits = joined([split.name for split in document.splits])
    return f"{kind} · {count(document.rows.used)} rows · {features} · groups by {splits}"
