"""Lines of prose under a table, such as "Total amount funded: 1200" or "(400 rows affected)"."""

import re
from collections.abc import Sequence

from fairstakes.table.header import filled

# A lone id or name could be a row that was cut short, so a note has three words, or a caption and a colon.
_PROSE = re.compile(r"(?=.*[^\W\d_]{3})\s*(\S+\s+\S+\s+\S|.*[^\W\d_]:\s+\S)")


def is_note(row: Sequence[str]) -> bool:
    return filled(row) == 1 and bool(_PROSE.match(row[0]))


def at_foot(rows: Sequence[Sequence[str]], width: int) -> tuple[int, list[str]]:
    """How many of the last rows are notes or empty, and what the notes say."""
    count = 0
    while width > 1 and count < len(rows) and (not filled(rows[-1 - count]) or is_note(rows[-1 - count])):
        count += 1
    return count, [row[0].strip() for row in rows[len(rows) - count :] if filled(row)]


def told(notes: Sequence[str]) -> str:
    """A sentence for the file's description. Digits are left out, since a note may describe few people."""
    if not notes:
        return ""
    start = re.split(r"[:\d]", notes[0])[0].strip(" (")[:40]
    lines = (
        "1 line of notes at the foot is"
        if len(notes) == 1
        else f"{len(notes)} lines of notes at the foot are"
    )
    return f" {lines} left out" + (f", starting {start!r}." if start else ".")
