import json
import re
import subprocess
import sys

import platformdirs
import pytest
import vl_convert

from fairstakes.errors import InputError
from fairstakes.report.document import Document
from fairstakes.report.figures import FIGURES, chart
from fairstakes.report.page import render
from fairstakes.report.vega import vega_script
from tests.report.simulated import simulated


def test_alerts_come_before_the_verdict_and_symbols_wait_for_the_method():
    document = simulated()
    page = render(document).replace(vega_script(), "")
    order = ["simulated alert", document.verdict[0], "simulated caution", "simulated note", "<h3>Method"]
    places = [page.index(text) for text in order]
    assert places == sorted(places)
    assert not re.search("[βΠℓ]", page[: places[-1]])


def test_the_page_is_the_same_whatever_the_small_counts_are():
    def with_counts(people):
        content = simulated().model_dump()
        content["rows"]["left_out"][0]["rows"] = people
        content["groups"][-1] |= {"fitted": people, "held_out": people}
        content["welfare"]["rows_without_utility"] = people
        content["welfare"]["rules"][1]["by_group"][0] |= {"people": people, "gained": people, "lost": people}
        return render(Document.model_validate(content))

    assert with_counts(1) == with_counts(9) != with_counts(10)


@pytest.mark.parametrize("name", FIGURES)
def test_a_notebook_gets_the_chart_that_the_page_shows(name):
    document = simulated(steps=3)
    figure = re.search(f'<figure id="{name}">.*?</figure>', render(document), re.DOTALL)[0]
    on_page = [json.loads(spec) for spec in re.findall('application/json">(.*?)</script>', figure)]
    plotted = chart(document, name).to_dict()
    for panel, spec in zip(plotted.get("concat", [plotted]), on_page, strict=True):
        assert plotted["datasets"][panel["data"]["name"]] == spec["data"]["values"]
        assert [layer["encoding"] for layer in panel["layer"]] == [
            layer["encoding"] for layer in spec["layer"]
        ]
    assert "NaN" not in vl_convert.vegalite_to_svg(plotted)


@pytest.mark.parametrize("name", ["tradeoff", "causes"])
def test_a_chart_that_the_study_lacks_gets_the_list_of_those_it_has(name):
    with pytest.raises(InputError, match=f"no chart called '{name}'.*'trade-off'.*'effort', 'gains'"):
        chart(simulated(causes=[]), name)


def test_rendering_loads_neither_altair_nor_pandas():
    code = (
        "import sys; from fairstakes.report.page import render; from tests.report.simulated import simulated;"
        "render(simulated()); sys.exit(bool({'altair', 'pandas'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("writable", "bundles"), [(True, 1), (False, 2)])
def test_vega_is_bundled_once_where_it_can_be_kept(monkeypatch, tmp_path, writable, bundles):
    if not writable:
        (tmp_path / "fairstakes").touch()
    calls = []
    monkeypatch.setattr(platformdirs, "user_cache_path", tmp_path.joinpath)
    monkeypatch.setattr(vl_convert, "javascript_bundle", lambda snippet: calls.append(snippet) or "é")
    assert [vega_script(), vega_script()] == ["é", "é"]
    assert len(calls) == bundles
