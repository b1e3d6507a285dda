"""The [data] table of a draft: where the rows are, how they are read, and whom they stand for."""

import os
from pathlib import Path

import numpy as np

from fairstakes.drafting.drawn_rows import DrawnRows
from fairstakes.drafting.toml_text import Section, comment, percent, quoted_name, setting
from fairstakes.schema import Reading

_FEWEST_TO_HOLD_OUT = 200


def data_table(rows: DrawnRows, where: str | None, out: Path) -> Section:
    paths = [_relative(Path(path), out) for path in rows.source.data]
    lines = ["\n[data]", *map(comment, rows.preview.descriptions[:3])]
    lines.append(setting("path", paths if len(paths) > 1 else paths[0]))
    for name, field in Reading.model_fields.items():
        if (given := getattr(rows.source, name)) not in (field.default, ()):
            lines.append(setting(name, given, "read as blanks" if name == "missing" else ""))
    lines += [setting("where", where)] * bool(where)
    question = None
    if rows.count:
        lines.append(setting("count", rows.count, "REVIEW: each row stands for this many people"))
    elif (identity := rows.identity) and identity.placeholder:
        literal = identity.placeholder.replace("'", "''")
        value = f"nullif({quoted_name(identity.name)}, '{literal}')"
        share = percent(np.mean(rows.preview.columns[identity.name].codes == 0))
        found = f"{identity.name} is {identity.placeholder!r} on {share} of rows"
        lines.append(setting("id", value, f"REVIEW: {found}, which is taken to mean no id"))
        question = f"{found}. Is that a placeholder? The draft takes each such row as a person of its own."
    elif identity:
        lines.append(
            setting("id", identity.name, "rows with one id are one person, and are held out together")
        )
    holdout, remark = 0.25, "the share of rows kept for reporting; or a condition, such as on a date"
    if len(rows) * rows.scale < _FEWEST_TO_HOLD_OUT:
        holdout, remark = 0, "REVIEW: too few rows to hold any out, so the accuracy reported is flattering"
    lines.append(setting("holdout", holdout, remark))
    return Section(lines, question)


def _relative(path: Path, out: Path) -> str:
    path = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(path, out.parent.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()
