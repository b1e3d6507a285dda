"""Writing to the terminal: messages, progress and exit codes."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import typer

from fairstakes.errors import FairstakesError

if TYPE_CHECKING:
    from fairstakes.report import layout
    from fairstakes.report.document import Document

MISTAKE, _INTERRUPTED = 2, 130
_WIDEST = 110
_MOST_WORRIES = 3


def say(text: str, style: str = "", *, stderr: bool = False) -> None:
    """Print a message. Users' names stay text: no markup is read in it."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=stderr)
    printable = Text(_printable(text, console.encoding), style)
    console.print(printable, soft_wrap=not console.is_terminal, width=min(console.width, _WIDEST))


def _printable(text: str, encoding: str) -> str:
    """No control character reaches the terminal, nor one that it cannot encode."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text).encode(encoding, "replace").decode(encoding)


def show_verdict(document: "Document") -> None:
    """Print what the report's first screen says: the headline, the table, the answers and the worries."""
    from fairstakes.report.alerts import rows_left_out
    from fairstakes.report.sentences import worries
    from fairstakes.report.summary import summary
    from fairstakes.report.verdict import answers, headline
    from fairstakes.report.vocabulary import shown_rules

    if first := rows_left_out(document):
        say(first, "bold red")
    say(headline(document), "bold")
    _show_table(summary(document, shown_rules(document)))
    for answer in answers(document):
        say(str(answer))
    every = worries(document)
    shown = [each for at, each in enumerate(every) if at < _MOST_WORRIES or each.level == "alert"]
    for finding in shown:
        say(f"! {finding.text}", "bold red" if finding.level == "alert" else "yellow")
    if rest := len(every) - len(shown):
        say(f"! The report has {rest} more.", "yellow")


def _show_table(table: "layout.Table") -> None:
    """Of the table's notes, only those on the rows' names are kept, so that it fits 80 columns.

    A star stands for the note that a gap is within chance.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from fairstakes.report.summary import STILL_WITHIN_CHANCE, WHAT_CHANCE_IS
    from fairstakes.report.vocabulary import WITHIN_CHANCE

    console = Console()

    def star(cell: "layout.Cell") -> str:
        return "*" * (not isinstance(cell, str) and cell.note in (WITHIN_CHANCE, STILL_WITHIN_CHANCE))

    def text(*cells: "layout.Cell") -> Text:
        words = " ".join(cell if isinstance(cell, str) else cell.text for cell in cells if cell)
        return Text(_printable(words, console.encoding))

    first, *others = map(text, table.columns)
    columns = [
        Column(first, overflow="fold"),
        *(Column(title, justify="right", max_width=13) for title in others),
    ]
    shown = Table(*columns, box=box.SIMPLE_HEAD, padding=0)
    for heading, rows in table.parts:
        for name, *cells in rows:
            note = "" if isinstance(name, str) or not name.note else f"({name.note})"
            shown.add_row(text(heading, name, note), *(text(star(cell), cell) for cell in cells))
    if any(star(cell) for _, rows in table.parts for row in rows for cell in row):
        shown.caption, shown.caption_justify = f"* {WHAT_CHANCE_IS}", "left"
    console.print(shown)


@contextmanager
def working() -> Iterator[Callable[[str], None]]:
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
        say(f"Error: {error}", "red", stderr=True)
        raise typer.Exit(MISTAKE) from None
    except KeyboardInterrupt:
        say("Stopped. Earlier outputs are as they were.", stderr=True)
        raise typer.Exit(_INTERRUPTED) from None
