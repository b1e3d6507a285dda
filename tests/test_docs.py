import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fairstakes as fs
from fairstakes.cli.commands import app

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


def test_links_within_pages_lead_to_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), flags=re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w/.-]*\.md)?#([^)]+)\)", page.read_text(encoding="utf-8")):
            assert anchor in anchors(page.parent / name if name else page), (page.name, name, anchor)


def test_the_walkthrough_runs_and_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    page, printed = (ROOT / "docs/walkthrough.md").read_text(encoding="utf-8"), ""
    for command, language, block in re.findall(
        r"^    fairstakes (.*)$|^```(\w+)\n((?s:.*?))^```", page, flags=re.M
    ):
        if command:
            result = CliRunner().invoke(app, shlex.split(command))
            assert result.exit_code == 0, result.output
            printed = result.output
        elif language == "toml":
            with Path("study.toml").open("a", encoding="utf-8") as study:
                study.write(f"\n{block}")
        else:
            # The last digits may differ from one machine's arithmetic to another's.
            shown, found = (re.split(r"(\d+\.\d+)", " ".join(text.split())) for text in (block, printed))
            assert shown[:-1:2] == found[: len(shown) - 1 : 2]
            assert list(map(float, shown[1::2])) == pytest.approx(
                list(map(float, found[1 : len(shown) : 2])), abs=0.011, rel=0.01
            )
