"""The page, the notebook's charts and the terminal, without a browser."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from fairstakes.cli.terminal import show_verdict
from fairstakes.errors import InputError
from fairstakes.report.page import render
from fairstakes.report.plots import CHARTS, chart
from fairstakes.report.sections.rewards import scorecard
from tests.charts.scene import drawn
from tests.report.simulated import AUDIT, FEATURES, simulated


def card_rows(**changes):
    return scorecard(simulated(**changes)).table.parts[0][1]


def test_the_scorecard_merges_only_intervals_whose_points_are_equal_in_both_cards():
    assert card_rows() == [
        ["x ≤ 500", "40.0%", "65.0%", "0", "0", ""],
        ["500 < x ≤ 5,000", "30.0%", "80.0%", "20", "20", ""],
        ["x > 5,000", "20.0%", "90.0%", "20", "24", "+4"],
        ["blank", "10.0%", "60.0%", "20", "20", ""],
    ]


def test_a_blank_is_never_merged_with_its_neighbour():
    assert [row[0] for row in card_rows(chosen=0)] == ["x ≤ 500", "x > 500", "blank"]


def test_a_merged_bin_does_not_reveal_a_withheld_one():
    card = simulated().model_dump()["card"]
    card[0]["bins"][0] |= {"share": None, "outcome_rate": None}
    assert card_rows(card=card)[0][:3] == ["x ≤ 500", "–", "–"]


def test_the_page_is_the_same_whatever_the_small_counts_are():
    def with_counts(people):
        stake = {f"welfare__rules__1__by_group__0__{key}": people for key in ("people", "gained", "lost")}
        return render(
            simulated(
                rows__left_out=[{"reason": "age is blank", "group": "women", "rows": people}],
                splits__1__groups__1__people=people,
                welfare__rows_without_utility=people,
                frontier__2__splits__0__groups__men__gained=people,
                **stake,
            )
        )

    assert with_counts(1) == with_counts(9) != with_counts(10)


def test_rounding_noise_is_written_as_zero():
    noise = {
        f"frontier__2__{key}": 5.5517e-17 for key in ("gap", "splits__0__gap", "duality_gap", "tolerance")
    }
    page = render(simulated(**noise))
    assert "Duality gap: 0" in page
    assert not re.search(r"\de-\d|0\.0{8}", page)


def test_the_page_stays_small_with_many_features_and_groups():
    features, groups = ([f"{kind} {at}" for at in range(size)] for kind, size in [("x", 200), ("g", 128)])
    assert len(render(simulated(features, {"region": groups}))) < 1e6


@pytest.mark.parametrize("name", CHARTS)
def test_a_notebook_gets_the_figures_that_the_page_shows(name):
    document = simulated()
    on_page = re.search(f'<section class="block" id="{name}">.*?</section>', render(document), re.DOTALL)[0]
    written = [text["text"] for text in drawn(chart(document, name), "text")]
    expected = re.findall(r'class="(?:label|figure)">(.*?)<', on_page)
    assert sorted(" ".join(written).split()) == sorted(" ".join(expected).split())
    assert expected or drawn(chart(document, name), "symbol")


def test_a_notebooks_bars_are_as_long_as_their_values():
    bars = drawn(chart(simulated(FEATURES, {"sex": ("women", "men")}), "approvals"), "rect")
    widths = [bar["width"] for bar in sorted(bars, key=lambda bar: bar["y"])]
    assert np.divide(widths, widths[-1]) * 0.75 == pytest.approx([0.6, 0.65, 0.75, 0.75])


@pytest.mark.parametrize("name", ["tradeoff", "trade-off"])
def test_a_chart_that_the_study_lacks_gets_the_list_of_those_it_has(name):
    with pytest.raises(InputError, match=f"no chart called '{name}'. Its charts are 'coefficients', "):
        chart(simulated(**AUDIT), name)


def test_rendering_loads_no_chart_library_and_writes_no_cache(tmp_path):
    code = (
        "import sys; from fairstakes.report import document, page;"
        "page.render(document.Document.model_validate_json(sys.stdin.buffer.read()));"
        "sys.exit(bool({'altair', 'pandas', 'vl_convert'} & set(sys.modules)))"
    )
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    results = simulated().model_dump_json().encode()
    subprocess.run([sys.executable, "-c", code], input=results, env=environment, check=True)
    assert not list(tmp_path.iterdir())


def test_the_terminal_gets_a_table_the_answers_and_the_worries(capsys):
    show_verdict(simulated(FEATURES, {"[red]sex\x1b": ("women", "men")}, checks__protected_traits=["age"]))
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines() if line.strip()]
    assert lines[0].startswith("By [red]sex , today’s rule approves “women” less often")
    assert lines[4].startswith("Approval ratio by [red]sex (2 groups, held-out")
    assert lines[4].endswith("0.80 0.87")
    assert lines[-1] == "! The rule scores what looks like a protected trait: “age”."
    assert len(lines) <= 15
