"""The command that redraws the effort paper's figures."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairstakes.cli.options import Folder
from fairstakes.cli.terminal import say, working


class Dataset(StrEnum):
    adult = "adult"
    taiwan = "taiwan"


def reproduce(
    dataset: Annotated[Dataset, Argument(show_default=False)],
    data: Annotated[
        Path | None, Option(metavar="FILE", help="UCI's file; downloaded once if not given.")
    ] = None,
    out: Folder = Path("figures"),
) -> None:
    """Redraw the effort paper's figures, each with its table."""
    with working() as progress:
        from fairstakes.experiments.reproduce import reproduce

        progress("Solving the games and drawing")
        written = reproduce(dataset.value, data, out)
    say(f"Wrote {len(written)} files to {out}.")
