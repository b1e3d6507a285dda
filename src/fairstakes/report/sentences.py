"""The verdict and the findings, written from a document's facts."""

from fairstakes.report.document import Document, Finding
from fairstakes.report.formats import fixed


def told(document: Document) -> Document:
    """The document with its `verdict` and `findings` filled in."""
    before, after = document.baseline, document.recommended
    verdict = [f"The incentive gap goes from {fixed(before.gap)} to {fixed(after.gap)}."]
    missed = document.target and not document.target.met
    findings = [Finding(code="target-missed", level="alert", text="Target not met.")] if missed else []
    return document.model_copy(update={"verdict": verdict, "findings": findings})
