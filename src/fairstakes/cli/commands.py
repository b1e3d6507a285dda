"""The application, and the commands that it offers."""

from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperGroup

from fairstakes.cli import init, monitor, paper, run, score


class _Commands(TyperGroup):
    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, Typer would expand --data 'exports/*.csv' into stray arguments. The readers expand it.
        options["windows_expand_args"] = False
        return super().main(*args, **options)


app = typer.Typer(
    cls=_Commands,
    help="What a scoring rule pushes each group to do, what a fairer rule costs, and whom each rule values.",
    epilog="Start with: fairstakes demo\n\nThen on your own table: fairstakes init --help",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Rich's help panels would triple the time that --help takes.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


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


app.command(epilog="Example: fairstakes demo --out demo")(run.demo)
app.command(epilog="Example: fairstakes init loans.csv --outcome repaid --favourable yes --group sex")(
    init.init
)
app.command(epilog="Example: fairstakes run study.toml --data 'exports/*.parquet' --out results")(run.run)
app.command(epilog="Example: fairstakes audit study.toml")(run.audit)
app.command(epilog="Example: fairstakes score out/rule.json new.csv --out decisions.csv")(score.score)
app.command(epilog="Example: fairstakes monitor out/rule.json next_quarter.csv --out q2")(monitor.monitor)
app.command(epilog="Example: fairstakes export out/rule.json rule.sql --dialect postgres")(score.export)
app.command(epilog="Example: fairstakes reproduce adult --data adult.data --out figures")(paper.reproduce)
