"""Writing to the terminal: messages, progress and exit codes."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import typer

from fairstakes.errors import FairstakesError

if TYPE_CHECKING:
    from fairstakes.report.document import Document

_MISTAKE, _INTERRUPTED = 2, 130


def say(text: str, style: str = "", *, stderr: bool = False) -> None:
    """Users' names stay text: no markup is read, and no control character reaches the terminal."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=stderr)
    plain = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
    plain = plain.encode(console.encoding, "replace").decode(console.encoding)
    console.print(Text(plain, style), soft_wrap=not console.is_terminal, width=min(console.width, 110))


def show_verdict(document: "Document") -> None:
    """Print what the first screen of the report says."""
    for line in [*document.verdict, *(finding.text for finding in document.findings)]:
        say(line)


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
        raise typer.Exit(_MISTAKE) from None
    except KeyboardInterrupt:
        say("Stopped. Earlier outputs are as they were.", stderr=True)
        raise typer.Exit(_INTERRUPTED) from None
