"""The commands that put a saved rule to work."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairstakes.cli.options import (
    Columns,
    Decimal,
    Encoding,
    Files,
    Json,
    Missing,
    RuleFile,
    Sheet,
    reading_options,
)
from fairstakes.cli.terminal import say, working


def score(
    rule: RuleFile,
    data: Files,
    out: Annotated[Path, Option(metavar="FILE", help="The CSV of decisions to write.")] = Path(
        "decisions.csv"
    ),
    advice: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write a CSV of what each refused applicant could change."),
    ] = None,
    allow_blanks: Annotated[
        bool, Option("--allow-blanks", help="Score a file even if it has far more blanks than the study had.")
    ] = False,
    json: Json = False,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    missing: Missing = None,
) -> None:
    """Decide on new applicants with a saved rule."""
    with working() as progress:
        from fairstakes.production.decision_file import write_decisions

        reading = reading_options(columns, sheet, encoding, decimal, missing)
        counts, cautions = write_decisions(
            rule, data, out, progress, advice=advice, allow_blanks=allow_blanks, **reading
        )
    approved, refused, unscored = (counts[decision] for decision in ("approve", "refuse", "not scored"))
    if json:
        from json import dumps

        print(dumps({"approved": approved, "refused": refused, "not_scored": unscored, "cautions": cautions}))
    elif unscored and not approved + refused:
        say(f"None of the {unscored:,} rows could be scored; the problem column of {out} says why.", "red")
    else:
        say(f"Wrote {out}: {approved:,} approved, {refused:,} refused.")
        if advice:
            say(f"Wrote {advice}: the cheapest changes that get each refused applicant approved.")
        if unscored:
            say(f"{unscored:,} could not be scored; the problem column says why.", "yellow")
    for caution in () if json else cautions:
        say(f"! {caution}", "yellow")


def export(
    rule: RuleFile,
    out: Annotated[Path, Argument(help="The file to write: rule.sql or rule.xlsx.", show_default=False)],
    dialect: Annotated[
        str | None,
        Option(metavar="NAME", help="duckdb (the default), sqlite, postgres, snowflake, bigquery or spark."),
    ] = None,
    table: Annotated[
        str | None, Option(metavar="NAME", help="The table that the SQL reads; by default, applicants.")
    ] = None,
    id: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that identifies a row, if not the study's id.")
    ] = None,
) -> None:
    """Write a saved rule as SQL for a database, or as a workbook with its points table."""
    with working():
        from fairstakes.production.exporting import export_rule

        options = {"dialect": dialect, "table": table, "id": id}
        contents = export_rule(rule, out, **{name: value for name, value in options.items() if value})
    say(f"Wrote {out}: {contents}.")
