"""The command line. Each command imports what it needs as it runs, so that --help stays quick."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fairstakes.errors import FairstakesError, InputError

if TYPE_CHECKING:
    from fairstakes.study.study import Study

app = typer.Typer(
    help="What a scoring rule pushes each group to do, what a fairer rule costs, and whom each rule values.",
    epilog="Start with: fairstakes demo\n\nThen on your own table: fairstakes init --help",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Rich's help panels would triple the time that --help takes.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

_MISTAKE, _INTERRUPTED = 2, 130

Folder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of sentences, for scripts.")]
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


class Dataset(StrEnum):
    adult = "adult"
    taiwan = "taiwan"


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"fairstakes {version('fairstakes')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command(epilog="Example: fairstakes demo --out demo")
def demo(out: Folder = Path("fairstakes-demo"), json: Json = False) -> None:
    """Run the whole job on a simulated lender, with no network."""
    with _working() as progress:
        from fairstakes.study.demo import write_demo
        from fairstakes.study.study import Study

        _run(Study.load(write_demo(out)), out, json, progress)


@app.command(epilog="Example: fairstakes init loans.csv --outcome repaid --favourable yes --group sex")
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
    with _working():
        from fairstakes.outputs import replacing
        from fairstakes.study.drafting.draft import draft_study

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
            **_reading(columns, sheet, encoding, decimal, missing),
        )
        with replacing([out]) as (draft,):
            draft.write_text(text, encoding="utf-8")
    _say(f"Wrote {out}. Review its assumptions, then: fairstakes run {out}")


@app.command(epilog="Example: fairstakes run study.toml --data 'exports/*.parquet' --out results")
def run(
    study: Annotated[Path, Argument(help="The study file.", show_default=False)],
    data: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A file or glob in place of the study's; repeatable.")
    ] = None,
    out: Folder = Path("out"),
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to read on.")] = None,
    json: Json = False,
) -> None:
    """Choose a fairer rule, and write the report and the rule to ship."""
    with _working() as progress, ExitStack() as cleanup:
        from fairstakes.fitting.passes import connect
        from fairstakes.study.study import Study

        loaded = Study.load(study)
        if data:
            loaded = loaded.replace(data={"path": [path.absolute() for path in data]})
        _run(loaded, out, json, progress, cleanup.enter_context(connect(scheduler)) if scheduler else None)


@app.command(epilog="Example: fairstakes score out/rule.json new.csv --out decisions.csv")
def score(
    rule: Annotated[Path, Argument(help="The rule.json that run wrote.", show_default=False)],
    data: Files,
    out: Annotated[Path, Option(metavar="FILE", help="The CSV of decisions to write.")] = Path(
        "decisions.csv"
    ),
    json: Json = False,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    missing: Missing = None,
) -> None:
    """Decide on new applicants with a saved rule."""
    with _working() as progress:
        from fairstakes.study.scoring.decisions import write_decisions

        counts, cautions = write_decisions(
            rule, data, out, progress, **_reading(columns, sheet, encoding, decimal, missing)
        )
    approved, refused, unscored = (counts[decision] for decision in ("approve", "refuse", "not scored"))
    if json:
        from json import dumps

        print(dumps({"approved": approved, "refused": refused, "not_scored": unscored, "cautions": cautions}))
        return
    _say(f"Wrote {out}: {approved:,} approved, {refused:,} refused.")
    if unscored:
        _say(f"{unscored:,} could not be scored; the problem column says why.", "yellow")
    for caution in cautions:
        _say(f"! {caution}", "yellow")


@app.command(epilog="Example: fairstakes reproduce adult --data adult.data --out figures")
def reproduce(
    dataset: Annotated[Dataset, Argument(show_default=False)],
    data: Annotated[
        Path | None, Option(metavar="FILE", help="UCI's file; downloaded once if not given.")
    ] = None,
    out: Folder = Path("figures"),
) -> None:
    """Redraw the effort paper's figures, each with its table."""
    with _working() as progress:
        from fairstakes.experiments.reproduce import reproduce

        progress("Solving the games and drawing")
        written = reproduce(dataset.value, data, out)
    _say(f"Wrote {len(written)} files to {out}.")


def _run(study: "Study", out: Path, json: bool, progress: Callable[[str], None], client: Any = None) -> None:
    results = study.run(client=client, progress=progress)
    progress("Writing the report")
    report, *others = results.save(out)
    progress("")
    if json:
        print(results.document.model_dump_json(ensure_ascii=True))
        return
    findings = results.document.findings
    for finding in findings:
        if finding.level == "alert":
            _say(finding.text, "bold red")
    for line in results.document.verdict:
        _say(line)
    for finding in findings:
        if finding.level == "caution":
            _say(f"! {finding.text}", "yellow")
    _say(f"Read {report}. Beside it: {', '.join(path.name for path in others)}.", "bold")


def _reading(
    columns: str | None,
    sheet: str | None,
    encoding: str | None,
    decimal: str | None,
    missing: list[str] | None,
) -> dict[str, Any]:
    from fairstakes.study.settings import Reading, validated

    names = columns and [name.strip() for name in columns.split(",")]
    given = {"columns": names, "sheet": sheet, "encoding": encoding, "decimal": decimal, "missing": missing}
    return validated(Reading, {key: value for key, value in given.items() if value}).model_dump(
        exclude_unset=True
    )


def _say(text: str, style: str = "", *, stderr: bool = False) -> None:
    """Users' names stay text: no markup is read, and no control character reaches the terminal."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=stderr)
    plain = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
    plain = plain.encode(console.encoding, "replace").decode(console.encoding)
    console.print(Text(plain, style), soft_wrap=not console.is_terminal, width=min(console.width, 110))


@contextmanager
def _working() -> Iterator[Callable[[str], None]]:
    """Show progress on a terminal, and turn a user's mistake or Ctrl-C into one message and an exit code."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    status = console.status(Text("Starting"))

    def progress(stage: str) -> None:
        status.update(Text(stage)) if stage else status.stop()

    try:
        with ExitStack() as shown:
            if console.is_terminal and Console().is_terminal:
                shown.enter_context(status)
            yield progress
    except FairstakesError as error:
        _say(f"Error: {error}", "red", stderr=True)
        raise typer.Exit(_MISTAKE) from None
    except KeyboardInterrupt:
        _say("Stopped. Earlier outputs are as they were.", stderr=True)
        raise typer.Exit(_INTERRUPTED) from None
