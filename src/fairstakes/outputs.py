"""Writing files so that a failure, or a kill, never leaves one half written or replaces an input."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fairstakes.errors import FairstakesError, InputError

# What a spreadsheet would run as a formula when a text cell starts with it.
FORMULA_START = r"^([=+\-@\t\r])"


def check_not_inputs(targets: Sequence[Path], inputs: Iterable[Path]) -> None:
    for source in inputs:
        for target in targets:
            if target.exists() and source.exists() and target.samefile(source):
                raise InputError(
                    f"{target} is one of the inputs, and is never replaced. Choose another --out."
                )


@contextmanager
def replacing(targets: Sequence[Path], inputs: Iterable[Path] = ()) -> Iterator[list[Path]]:
    """Yield a draft path for each target. The drafts take the targets' places once all are written."""
    check_not_inputs(targets, inputs)
    for target in targets:
        if target.exists() and not target.is_file():
            raise InputError(f"{target} is not a plain file, so it cannot be replaced. Choose another --out.")
        if target.parent.is_file():
            raise InputError(f"{target.parent} is a file, not a folder. Choose another --out.")
    drafts = [target.with_name(f".{target.name}.{secrets.token_hex(4)}.part") for target in targets]
    try:
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    except OSError as error:
        raise FairstakesError(
            f"Could not write to {targets[0].parent}: {error.strerror or error}. "
            "Free some space, or choose another --out."
        ) from error
    finally:
        for draft in drafts:
            if draft.exists():
                draft.unlink()
