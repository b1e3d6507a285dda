"""The command that drafts a study."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fairstakes.cli.options import Columns, Decimal, Encoding, Files, Missing, Sheet, reading_options
from fairstakes.cli.terminal import say, working
from fairstakes.errors import InputError


def init(
    data: Files,
    group: Annotated[
        list[str], Option(metavar="COLUMN", help="The column of groups; repeat it to cross several.")
    ],
    also: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="Another split: a column, or a condition such as 'age >= 62'; repeatable."
        ),
    ] = None,
    outcome: Annotated[
        str | None,
        Option(metavar="COLUMN", help="How it turned out. Only an audit of --today can do without."),
    ] = None,
    favourable: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A good outcome; leave out for a number.")
    ] = None,
    unfavourable: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A bad outcome, if there are over two labels.")
    ] = None,
    today: Annotated[
        str | None, Option(metavar="COLUMN", help="The score or probability that decides today.")
    ] = None,
    where: Annotated[str | None, Option(metavar="CONDITION", help="Use only the rows that meet it.")] = None,
    income: Annotated[
        str | None, Option(metavar="COLUMN", help="The income column, for the welfare analysis.")
    ] = None,
    loan: Annotated[
        str | None, Option(metavar="VALUE", help="The loan's size or column, in the income's unit.")
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The study to write; never replaced.")] = Path(
        "study.toml"
    ),
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    missing: Missing = None,
) -> None:
    """Write a commented study for a table, ready to review and run."""
    with working() as progress:
        from fairstakes.drafting.draft import draft_study
        from fairstakes.outputs import replacing

        if out.exists():
            raise InputError(f"{out} exists, and init never overwrites a study. Choose another --out.")
        progress("Reading the table")
        draft = draft_study(
            data,
            outcome=outcome,
            favourable=favourable or (),
            unfavourable=unfavourable or (),
            group=group,
            also=also or (),
            today=today,
            where=where,
            income=income,
            loan=loan,
            out=out,
            **reading_options(columns, sheet, encoding, decimal, missing),
        )
        with replacing([out]) as (file,):
            file.write_text(draft.text, encoding="utf-8")
    for finding in draft.findings:
        say(finding)
    for question in draft.questions:
        say(f"? {question}", "yellow")
    say(
        f"Wrote {out}. Review its assumptions, then: fairstakes {'run' if outcome else 'audit'} {out}", "bold"
    )
