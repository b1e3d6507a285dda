"""The command that drafts a study."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fairstakes.cli.options import Columns, Decimal, Encoding, Files, Missing, Sheet, reading_options
from fairstakes.cli.terminal import say, working
from fairstakes.errors import InputError


def init(
    data: Files,
    outcome: Annotated[str, Option(metavar="COLUMN", help="The column that says how it turned out.")],
    group: Annotated[
        list[str], Option(metavar="COLUMN", help="The column of groups; repeat it to cross several.")
    ],
    favourable: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A good outcome; leave out for a number.")
    ] = None,
    unfavourable: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A bad outcome, if there are over two labels.")
    ] = None,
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
    with working():
        from fairstakes.drafting.draft import draft_study
        from fairstakes.outputs import replacing

        if out.exists():
            raise InputError(f"{out} exists, and init never overwrites a study. Choose another --out.")
        text = draft_study(
            data,
            outcome=outcome,
            favourable=favourable or (),
            unfavourable=unfavourable or (),
            group=group,
            income=income,
            loan=loan,
            out=out,
            **reading_options(columns, sheet, encoding, decimal, missing),
        )
        with replacing([out]) as (draft,):
            draft.write_text(text, encoding="utf-8")
    say(f"Wrote {out}. Review its assumptions, then: fairstakes run {out}")
