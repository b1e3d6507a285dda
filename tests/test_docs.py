import re
import tomllib
from pathlib import Path

import pytest

import fairstakes as fs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), flags=re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_study_reference_is_a_valid_study():
    assert fs.Study(tomllib.loads(blocks(ROOT / "docs/study.md", "toml")[0])).settings.welfare


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in fs.__all__ if f"`{getattr(fs, name).__name__}" not in reference] == []


def test_the_walkthrough_gives_the_verdict_that_it_shows(real_data):
    page = ROOT / "docs/walkthrough.md"
    study = fs.Study(tomllib.loads(blocks(page, "toml")[0])).replace(data={"path": real_data / "adult.data"})
    shown = blocks(page, "text")[0].replace("! ", "").partition("Read out/")[0]
    assert repr(study.run()).split() == shown.split()
