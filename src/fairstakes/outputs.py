"""Writing files so that no failure leaves one half written, mixes two runs' files or replaces an input."""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fairstakes.errors import FairstakesError, InputError

# What a spreadsheet would run as a formula when a text cell starts with it.
FORMULA_START = r"^([=+\-@\t\r])"
# A run holds its folder's lock only while it renames files, so this is a long wait.
LOCK_SECONDS = 30.0
# Windows' codes for a file that another program has open or has locked.
_IN_USE_ON_WINDOWS = (32, 33)


def check_not_inputs(targets: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Refuse a target that is one of the inputs, under any name."""
    for source in inputs:
        for target in targets:
            if target.exists() and source.exists() and target.samefile(source):
                raise InputError(
                    f"{target} is one of the inputs, and is never replaced. Choose another --out."
                )


@contextmanager
def replacing(targets: Sequence[Path], inputs: Iterable[Path] = ()) -> Iterator[list[Path]]:
    """Yield a draft path for each target. Once all are written, all the targets are replaced, or none."""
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
        if len(targets) == 1:
            drafts[0].replace(targets[0])
        else:
            with _folder_lock(targets[0].parent):
                _replace_together(drafts, targets)
    except OSError as error:
        named = (
            target
            for draft, target in zip(drafts, targets, strict=True)
            if str(error.filename) in (str(draft), str(target))
        )
        place = next(named, targets[0] if len(targets) == 1 else targets[0].parent)
        raise FairstakesError(f"Could not write to {place}: {_cause_and_fix(error)}") from error
    finally:
        _remove(drafts)


@contextmanager
def _folder_lock(folder: Path) -> Iterator[None]:
    from filelock import SoftFileLock, Timeout

    # This kind of lock leaves no file behind, and works between users and on network drives.
    path = folder / ".fairstakes.lock"
    try:
        with SoftFileLock(path, timeout=LOCK_SECONDS):
            yield
    except Timeout:
        raise FairstakesError(
            f"Another run is saving to {folder}. Wait for it, or choose another --out. "
            f"If no other is running, delete {path}."
        ) from None


def _replace_together(drafts: Sequence[Path], targets: Sequence[Path]) -> None:
    """All earlier files are moved aside first, so that not even a kill leaves them beside new ones."""
    earlier = [draft.with_suffix(".earlier") for draft in drafts]
    with ExitStack() as undo:
        for target, aside in zip(targets, earlier, strict=True):
            if target.exists():
                target.replace(aside)
                undo.callback(aside.replace, target)
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
            undo.callback(target.unlink)
        undo.pop_all()
    _remove(earlier)


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def _cause_and_fix(error: OSError) -> str:
    if error.errno in (errno.EBUSY, errno.ETXTBSY) or getattr(error, "winerror", None) in _IN_USE_ON_WINDOWS:
        return "another program has it open. Close it there, or choose another --out."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        fix = "Free some space, or choose"
    elif isinstance(error, PermissionError):
        # Windows gives this same error for replacing a file that is open.
        fix = "Close any program that has it open and check its permissions, or choose"
    else:
        fix = "Choose"
    return f"{str(error.strerror or error).rstrip('.')}. {fix} another --out."
