import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import platformdirs
import pytest
import vl_convert
from fairstakes.report.rules import targets_that_choose
from fairstakes.report.vega import vega_script

from fairstakes.errors import InputError
from fairstakes.report.document import Document, Finding
from fairstakes.report.page import render
from fairstakes.report.plots import FIGURES, chart
from fairstakes.study.study import Study
from tests.charts.scene import drawn
from tests.report.simulated import simulated
from tests.study.lenders import lender, study


def test_alerts_come_before_the_verdict_and_symbols_wait_for_the_method(document):
    findings = [
        Finding(code=level, level=level, text=f"Some {level}.") for level in ("note", "caution", "alert")
    ]
    told = document.model_copy(update={"verdict": ["Some verdict."], "findings": findings})
    page = render(told).replace(vega_script(), "")
    order = ["Some alert.", "Some verdict.", "Some caution.", "Some note.", "<h3>Method"]
    places = [page.index(text) for text in order]
    assert places == sorted(places)
    assert not re.search("[βΠℓ]", page[: places[-1]])


def test_the_page_is_the_same_whatever_the_small_counts_are(document):
    def with_counts(people):
        content = document.model_dump()
        content["rows"]["left_out"] = [{"reason": "age is blank", "group": "women", "rows": people}]
        content["groups"][-1] |= {"fitted": people, "held_out": people}
        content["welfare"]["rows_without_utility"] = people
        for rule in content["welfare"]["rules"]:
            rule["by_group"][0] |= {"people": people, "gained": people, "lost": people}
        return render(Document.model_validate(content))

    assert with_counts(1) == with_counts(9) != with_counts(10)


@pytest.mark.parametrize("name", FIGURES)
def test_a_notebook_gets_the_chart_that_the_page_shows(document, name):
    figure = re.search(f'<figure id="{name}">.*?</figure>', render(document), re.DOTALL)[0]
    on_page = [json.loads(spec) for spec in re.findall('application/json">(.*?)</script>', figure)]
    plotted = chart(document, name).to_dict()
    for panel, spec in zip(plotted.get("concat", [plotted]), on_page, strict=True):
        assert plotted["datasets"][panel["data"]["name"]] == spec["data"]["values"]
        assert [layer["encoding"] for layer in panel["layer"]] == [
            layer["encoding"] for layer in spec["layer"]
        ]
    assert "NaN" not in vl_convert.vegalite_to_svg(plotted)


def test_figures_stand_clear_of_the_bars_in_panels_side_by_side(document):
    panels = chart(document, "effort")
    figures = [text["x"] for text in drawn(panels, "text") if text["align"] == "right"]
    assert min(figures) >= max(bar["x"] + bar["width"] for bar in drawn(panels, "rect"))


@pytest.mark.parametrize("name", ["tradeoff", "causes"])
def test_a_chart_that_the_study_lacks_gets_the_list_of_those_it_has(document, name):
    with pytest.raises(InputError, match=f"no chart called '{name}'.*'trade-off'.*'effort', 'gains'"):
        chart(document.model_copy(update={"causes": []}), name)


def test_rendering_loads_neither_altair_nor_pandas(demo):
    code = (
        "import sys; from fairstakes.report import document, page;"
        "page.render(document.Document.model_validate_json(sys.stdin.buffer.read()));"
        "sys.exit(bool({'altair', 'pandas'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], input=(demo / "results.json").read_bytes(), check=True)


def test_the_page_does_not_grow_with_the_rows(document):
    few, many = (
        len(render(results)) - len(vega_script()) for results in (document, simulated(people=30_000))
    )
    assert many == pytest.approx(few, rel=0.1)


def test_adults_page_is_under_three_megabytes(real_data):
    study = Study.load(Path(__file__).parents[2] / "examples" / "adult.toml")
    results = study.replace(data={"path": str(real_data / "adult.data")}).run()
    assert len(render(results.document).encode()) < 3e6


@pytest.mark.parametrize(("writable", "bundles"), [(True, 1), (False, 2)])
def test_vega_is_bundled_once_where_it_can_be_kept(monkeypatch, tmp_path, writable, bundles):
    if not writable:
        (tmp_path / "fairstakes").touch()
    calls = []
    monkeypatch.setattr(platformdirs, "user_cache_path", tmp_path.joinpath)
    monkeypatch.setattr(vl_convert, "javascript_bundle", lambda snippet: calls.append(snippet) or "é")
    assert [vega_script(), vega_script()] == ["é", "é"]
    assert len(calls) == bundles


def test_the_target_printed_under_the_slider_chooses_that_rule():
    document = study().run(lender()).document
    for position in (0, document.chosen, 20):
        target = tomllib.loads(targets_that_choose(document)[position]) | {"confidence": False}
        chosen = study(fairness=target).run(lender()).chosen
        assert chosen.rule == pytest.approx(document.frontier[position].coefficients, abs=1e-3)
