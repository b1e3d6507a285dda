import errno
import subprocess
import sys

import pytest

from fairstakes import FairstakesError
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
