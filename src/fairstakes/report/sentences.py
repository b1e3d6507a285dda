"""The verdict and the findings, written from a document's facts."""

from fairstakes.report.alerts import alerts, rows_left_out
from fairstakes.report.cautions import cautions
from fairstakes.report.document import Document, Finding
from fairstakes.report.notes import notes
from fairstakes.report.verdict import answers, headline


def told(document: Document) -> Document:
    """Put a document's facts into words.

    Parameters
    ----------
    document : Document
        The results of a run or an audit.

    Returns
    -------
    Document
        A copy with `verdict` and `findings` filled in. The findings run from the gravest to the slightest.
    """
    findings = [
        *(Finding(code=code, level="alert", text=text) for code, text in alerts(document)),
        *(Finding(code=code, level="caution", text=text) for code, text in cautions(document)),
        *(Finding(code=code, level="note", text=text) for code, text in notes(document)),
    ]
    lines = [rows_left_out(document), headline(document), *map(str, answers(document))]
    verdict = [line for line in lines if line]
    return document.model_copy(update={"verdict": verdict, "findings": findings})


def worries(document: Document) -> list[Finding]:
    """The alerts and cautions, the gravest first."""
    return [finding for finding in document.findings if finding.level != "note"]
