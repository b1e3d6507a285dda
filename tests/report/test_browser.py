import json
import re

import numpy as np
import pytest

from tests.report.simulated import FEATURES, simulated

AWKWARD = (
    "</script><b>x",
    "=1+1",
    "a.b[0]",
    "'q\" \\ {{ 7*7 }}",
    "<!--<script>",
    "constructor",
    "__proto__",
    "年収",
)


def number(text):
    return float(re.sub("[,%]", "", text).replace("−", "-")) / (100 if "%" in text else 1)


def assert_written(texts, values):
    """Each text is its value, rounded at its last digit."""
    for text, value in zip(texts, values, strict=True):
        decimals = len(text.rstrip("%").partition(".")[2]) + 2 * ("%" in text)
        assert abs(number(text) - value) <= 0.5001 * 10**-decimals, (text, value)


def column(page, figure, index, block=0):
    """One column of a figure's table, by the rows' names."""
    rows = page.locator(f"#{figure} tbody").nth(block).locator("tr:has(td)")
    cells = rows.evaluate_all("rows => rows.map(row => [...row.children].map(cell => cell.textContent))")
    return {row[0]: row[index] for row in cells}


def bar_lengths(page, figure, rule):
    """The drawn length of a rule's bars in the figure's first panel, by the rows' names."""
    bars = page.locator(f"#{figure} .chart").first.locator(
        f"[aria-roledescription=bar][aria-label*='{rule} ']"
    )
    found = bars.evaluate_all("bars => bars.map(bar => [bar.ariaLabel, bar.getBBox().width])")
    return {re.split(r" · |\n", label)[0]: length for label, length in found}


def assert_drawn(lengths, values):
    drawn, sizes = np.array([(lengths[name], abs(values[name])) for name in lengths]).T
    assert drawn / drawn.max() == pytest.approx(sizes / sizes.max(), abs=1e-3)


def assert_shows(page, results, position):
    rule, names = results["frontier"][position], [feature["name"] for feature in results["features"]]
    readouts = page.locator(".dock dd").all_text_contents()
    assert_written(readouts[:3], [rule["gap"], rule["performance"], rule["approval_ratio"]])

    def by_feature(values):
        return dict(zip(names, values, strict=True))

    approvals = {group: outcome["approval_rate"] for group, outcome in rule["outcomes"].items()}
    worthwhile = {group: effort["worthwhile"] for group, effort in rule["effort"].items()}
    tables = [
        (column(page, "coefficients", 2), by_feature(rule["coefficients"])),
        (column(page, "coefficients", 2, block=1), by_feature(rule["points"])),
        (column(page, "approvals", 2), approvals),
        (column(page, "worthwhile-effort", 2), worthwhile),
    ]
    for block, effort in enumerate(rule["effort"].values()):
        tables.append((column(page, "effort", 3, block), by_feature(effort["direct"])))
        tables.append((column(page, "effort", 4, block), by_feature(effort["spill_over"])))
    for shown, values in tables:
        assert shown
        assert_written(shown.values(), [values[name] for name in shown])

    name = page.locator(".dock label").text_content()
    assert_drawn(bar_lengths(page, "coefficients", name), by_feature(rule["coefficients"]))
    assert_drawn(bar_lengths(page, "approvals", name), approvals)
    assert_drawn(bar_lengths(page, "worthwhile-effort", name), worthwhile)
    direct = next(iter(rule["effort"].values()))["direct"]
    scales = [feature["scale"] for feature in results["features"]]
    assert_drawn(bar_lengths(page, "effort", name), by_feature(np.divide(direct, scales)))
    ring = page.locator("#trade-off .mark-symbol.role-mark").last.locator("path")
    assert ring.get_attribute("aria-label").startswith(f"{name}: gap {readouts[0]}")


def test_the_slider_shows_each_rule_as_the_results_have_it(visit, demo):
    page, results = visit(demo / "report.html"), json.loads((demo / "results.json").read_text("utf-8"))
    at_first = page.locator(".dock dd").all_text_contents()
    assert_shows(page, results, results["chosen"])
    for position in (1, len(results["frontier"]) - 1):
        page.locator("#tolerance").fill(str(position))
        assert_shows(page, results, position)
        assert page.locator(".dock dd").all_text_contents() != at_first
    page.get_by_role("button", name="Back to the chosen rule").click()
    assert_shows(page, results, results["chosen"])


def test_the_menu_shows_another_rules_welfare_shares(visit, demo):
    page, results = visit(demo / "report.html"), json.loads((demo / "results.json").read_text("utf-8"))
    rule = results["welfare"]["rules"][-1]
    page.locator("#contender").select_option(str(len(results["welfare"]["rules"]) - 1))
    shares = {stake["name"]: stake["share"] for stake in rule["by_group"]}
    assert_drawn(bar_lengths(page, "welfare-shares", rule["name"]), shares)


def test_names_stay_text(visit):
    page = visit(simulated(AWKWARD, AWKWARD, people=600, title=AWKWARD[0]))
    assert page.locator("h1").text_content() == AWKWARD[0]
    assert page.locator("b", has_text="x").count() == 0
    for figure in ("coefficients", "approvals", "worthwhile-effort", "gains"):
        assert set(AWKWARD) <= set(page.locator(f"#{figure} svg text").all_text_contents())
        assert set(AWKWARD) <= set(column(page, figure, 0))
    assert {*AWKWARD[:2]} <= set(page.locator("#causes svg text").all_text_contents())
    page.locator(f"#approvals [aria-label^='{AWKWARD[0]}']").first.hover()
    assert page.locator("#vg-tooltip-element").text_content().startswith(AWKWARD[0])


def test_a_large_study_fits_a_phone_and_keeps_each_groups_colour(visit):
    features = [f"{'a_very_long_name_' * 4}{index}" for index in range(40)]
    groups = [f"過去十二か月の延滞回数が多い世帯 {index}" for index in range(12)]
    page = visit(simulated(features, groups, people=300, welfare=None), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    # A drawing wider than its place would be shrunk, text and all.
    assert (
        max(page.locator(".chart svg").evaluate_all("all => all.map(svg => svg.width.baseVal.value)")) <= 330
    )
    strokes = page.locator("[aria-roledescription=bar]").evaluate_all(
        "bars => bars.map(bar => [bar.ariaLabel.split(' · ')[0], bar.getAttribute('stroke')])"
    )
    pairs = {(name, colour) for name, colour in strokes if name in groups}
    assert len(pairs) == len({colour for _, colour in pairs}) == 12


def test_charts_follow_the_windows_width(visit, demo):
    page = visit(demo / "report.html")
    page.set_viewport_size({"width": 400, "height": 900})
    widest = "Math.max(...[...document.querySelectorAll('.chart svg')].map(svg => svg.width.baseVal.value))"
    page.wait_for_function(f"{widest} <= 370")


def test_paper_gets_the_chosen_rule_and_every_table(visit, demo):
    page = visit(demo / "report.html")
    chosen = page.locator("#coefficients table").text_content()
    page.locator("#tolerance").fill("0")
    page.pdf()
    assert chosen in page.locator("#appendix table").all_text_contents()
    assert page.locator("#appendix table").count() == page.locator("figure").count()


SPARSE = {
    "no optional part": {
        "data": {"holdout": 0},
        "features": {name: {} for name in FEATURES},
        "fairness": {"confidence": False, "reduce_by": 0.999},
        "scorecard": None,
        "welfare": None,
    },
    "numeric outcome": {
        "outcome": {"value": "merit"},
        "decision": {"approval_rate": 0.6},
        "scorecard": {"value": "income"},
    },
    "too few held out to report": {"data": {"holdout": 0.002}, "welfare": None},
    "the unconstrained rule kept": {"fairness": {"tolerance": 100}},
    "one rule": {"groups": {"by": "group", "components": "all"}, "welfare": None},
    "no effort": {"features": {name: {"cost": "fixed"} for name in FEATURES}},
}


@pytest.mark.parametrize("case", SPARSE)
def test_a_sparse_study_draws_cleanly(visit, case):
    page = visit(simulated(**SPARSE[case]))
    text = page.locator("main").evaluate(
        "main => { main.querySelectorAll('script').forEach(data => data.remove()); return main.textContent }"
    )
    assert not re.search(r"\b(None|NaN|nan|null|Infinity)\b|(?<!is )undefined", text)
    assert page.locator("figure svg").count() == page.locator(".panel").count() >= 4
