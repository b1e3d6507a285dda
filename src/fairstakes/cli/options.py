"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Folder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of sentences, for scripts.")]
RuleFile = Annotated[Path, Argument(help="The rule.json that run wrote.", show_default=False)]
Files = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="CSV, TSV, Parquet or workbook; one or many.", show_default=False),
]
Columns = Annotated[str | None, Option(metavar="A,B,C", help="Names, for a file with no header.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet, by name.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text's encoding, such as latin-1, if not UTF-8.")
]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, '.' or ','.")]
Missing = Annotated[list[str] | None, Option(metavar="TEXT", help="Text for a blank; repeatable.")]


def reading_options(
    columns: str | None,
    sheet: str | None,
    encoding: str | None,
    decimal: str | None,
    missing: list[str] | None,
) -> dict[str, Any]:
    from fairstakes.schema import Reading, validated

    names = columns and [name.strip() for name in columns.split(",")]
    given = {"columns": names, "sheet": sheet, "encoding": encoding, "decimal": decimal, "missing": missing}
    return validated(Reading, {key: value for key, value in given.items() if value}).model_dump(
        exclude_unset=True
    )
