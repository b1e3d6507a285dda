"""The page: one file that needs no network."""

from html import escape

from fairstakes.report.document import Document


def render(document: Document) -> str:
    """The report, as HTML."""
    lines = [*document.verdict, *(finding.text for finding in document.findings)]
    body = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return f'<!doctype html><meta charset="utf-8"><title>{escape(document.title)}</title>{body}'
