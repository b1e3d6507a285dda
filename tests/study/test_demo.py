import pytest

import fairstakes as fs
from fairstakes.study.demo import CAUSES, write_demo


def test_the_study_recovers_the_planted_graph(tmp_path):
    causes = fs.Study.load(write_demo(tmp_path)).run().document.causes
    planted = {(cause, effect): weight for effect, given in CAUSES.items() for cause, weight in given.items()}
    assert {(edge.cause, edge.effect): edge.weight for edge in causes} == pytest.approx(planted, abs=0.025)


def test_an_edited_demo_study_is_kept(tmp_path):
    path = write_demo(tmp_path)
    assert write_demo(tmp_path) == path
    path.write_text("# mine")
    with pytest.raises(fs.InputError, match="has been edited"):
        write_demo(tmp_path)
    assert path.read_text() == "# mine"
