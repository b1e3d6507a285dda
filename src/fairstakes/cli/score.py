"""The commands that put a saved rule to work."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairstakes.cli.options import Columns, Decimal, Encoding, Files, Json, Missing, Sheet, reading_options
from fairstakes.cli.terminal import say, working


def score(
    rule: Annotated[Path, Argument(help="The rule.json that run wrote.", show_default=False)],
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
        return
    say(f"Wrote {out}: {approved:,} approved, {refused:,} refused.")
    if advice:
        say(f"Wrote {advice}: the cheapest changes that get each refused applicant approved.")
    if unscored:
        say(f"{unscored:,} could not be scored; the problem column says why.", "yellow")
    for caution in cautions:
        say(f"! {caution}", "yellow")
