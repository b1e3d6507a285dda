import errno
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from fairstakes import FairstakesError, outputs
from fairstakes.outputs import replacing


@pytest.fixture
def targets(tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in paths:
        path.write_text("earlier")
    return paths


def test_a_full_disk_leaves_every_earlier_file_and_no_draft(targets, tmp_path):
    def write():
        with replacing(targets) as (first, _):
            first.write_text("later")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(FairstakesError, match="No space left"):
        write()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.txt": "earlier",
        "b.txt": "earlier",
    }


def test_a_killed_writer_leaves_the_earlier_file(targets):
    program = (
        "import os, pathlib, sys\nfrom fairstakes.outputs import replacing\n"
        "with replacing([pathlib.Path(sys.argv[1])]) as (draft,): draft.write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, targets[0]]).returncode == 9
    assert targets[0].read_text() == "earlier"


def test_an_input_is_recognised_through_a_link(targets, tmp_path):
    (tmp_path / "link").symlink_to(targets[1])
    with pytest.raises(FairstakesError, match="one of the inputs"), replacing(targets, [tmp_path / "link"]):
        pass


def save(targets, text):
    with replacing(targets) as drafts:
        for draft in drafts:
            draft.write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_second_run_waits_until_the_first_has_replaced_every_file(targets, tmp_path, monkeypatch):
    second, replace = threading.Thread(target=save, args=(targets, "second")), Path.replace

    def start_the_second_half_way(path, target):
        if target == targets[1] and second.ident is None:
            second.start()
            second.join(0.5)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", start_the_second_half_way)
    save(targets, "first")
    second.join()
    assert contents(tmp_path) == {"a.txt": "second", "b.txt": "second"}


def test_a_run_that_never_lets_go_is_named(targets, tmp_path, monkeypatch):
    from filelock import SoftFileLock

    monkeypatch.setattr(outputs, "LOCK_SECONDS", 0.05)
    with SoftFileLock(tmp_path / ".fairstakes.lock"), pytest.raises(FairstakesError, match="Another run"):
        save(targets, "later")
    assert contents(tmp_path) == {"a.txt": "earlier", "b.txt": "earlier"}


def test_a_run_killed_while_it_replaces_mixes_nothing_and_blocks_nobody(targets):
    program = (
        "import os, pathlib, sys\nfrom fairstakes.outputs import replacing\n"
        "replace = pathlib.Path.replace\n"
        "pathlib.Path.replace = lambda old, new: os._exit(9) if new.name == 'b.txt' else replace(old, new)\n"
        "with replacing([*map(pathlib.Path, sys.argv[1:])]) as drafts: [d.write_text('killed') for d in drafts]"
    )
    assert subprocess.run([sys.executable, "-c", program, *targets]).returncode == 9
    assert {target.read_text() for target in targets if target.exists()} == {"killed"}
    save(targets, "later")
    assert {target.read_text() for target in targets} == {"later"}


@pytest.mark.parametrize("names", [["b.txt"], ["new.txt", "a.txt", "b.txt"]])
@pytest.mark.parametrize(
    ("code", "windows_code", "message"),
    [
        (errno.EACCES, 32, "another program has it open"),
        (errno.EBUSY, None, "another program has it open"),
        (errno.EACCES, 5, "Refused. Close any program that has it open and check its permissions"),
        (errno.EROFS, None, "Refused. Choose another"),
    ],
)
def test_a_locked_file_is_named_and_changes_nothing(
    targets, tmp_path, monkeypatch, names, code, windows_code, message
):
    def refuse_the_locked_file(path, target, replace=Path.replace):
        if targets[1] in (path, target):
            error = OSError(code, "Refused", str(path))
            error.winerror = windows_code
            raise error
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse_the_locked_file)
    with pytest.raises(FairstakesError, match=f"b.txt: {message}"):
        save([tmp_path / name for name in names], "later")
    assert contents(tmp_path) == {"a.txt": "earlier", "b.txt": "earlier"}


def test_an_interrupt_half_way_brings_back_the_earlier_files(targets, tmp_path, monkeypatch):
    def interrupt(path, target, replace=Path.replace):
        if path.suffix == ".part" and target == targets[1]:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save([tmp_path / "new.txt", *targets], "later")
    assert contents(tmp_path) == {"a.txt": "earlier", "b.txt": "earlier"}
