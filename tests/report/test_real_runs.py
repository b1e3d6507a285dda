"""The report of real runs on simulated tables, against figures worked out from the tables themselves."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs
from fairstakes.report.page import render
from fairstakes.report.plots import CHARTS
from fairstakes.study.demo import write_demo
from tests.report.reading import first_screen


def applicants(rows=6000, *, groups=("women", "men"), apart=0.5):
    """The last group has `apart` more savings, which also vary more."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["savings", "tenure", "on_time"])
    frame["id"], frame["group"] = np.arange(rows).astype(str), random.choice(groups, rows)
    favoured = frame.group == groups[-1]
    frame["savings"] = frame.savings * (1 + 2 * apart * favoured) + apart * favoured
    frame["merit"] = 0.6 * frame.savings + frame.tenure + 0.5 * frame.on_time + random.logistic(size=rows)
    return frame.assign(repaid=frame.merit > 0)


def study(**tables):
    plain = {
        "data": {"id": "id"},
        "outcome": {"value": "repaid", "favourable": True},
        "groups": {"by": ["group"]},
        "features": {"savings": {}, "tenure": {}, "on_time": {}},
    }
    return fs.Study(plain).replace(**tables)


TODAY = {"points": {"savings": 1, "tenure": 1}, "cut_off": 0}


def codes(document):
    return [finding.code for finding in document.findings]


def test_the_demos_first_screen_gives_the_finding_the_cost_and_the_worry(visit, tmp_path):
    document = fs.Study.load(write_demo(tmp_path)).run().document
    page = visit(document)
    seen, before, after = first_screen(page), document.baseline, document.recommended
    worst = min(before.splits, key=lambda split: split.approval_ratio)
    assert f"today’s rule approves “{worst.lowest}” less often" in seen
    assert f"from {before.performance:.3f} to {after.performance:.3f}" in seen
    assert "held-out rows were set aside to test" in seen
    assert all(each.text in seen for each in document.findings[:1] if each.level != "note")
    assert page.locator("#verdict").evaluate("verdict => verdict.getBoundingClientRect().bottom") <= 800


def test_gains_and_losses_are_counted_against_todays_rule(visit):
    frame = applicants()
    results = study(scorecard=TODAY, fairness={"objective": "accuracy"}).run(frame)
    held_out = frame[frame.id.isin(results.held_out)]
    before = (held_out.savings + held_out.tenure > 0).to_numpy()
    after = results.chosen.score(held_out).decision.to_numpy() == "approve"
    page = visit(results.document, unfolded=True)
    for group in ("women", "men"):
        own = (held_out.group == group).to_numpy()
        row = page.locator("#gains .row", has=page.get_by_text(group, exact=True))
        counts = [(own & before & ~after).sum(), (own & ~before & after).sum()]
        assert row.locator(".figure").all_inner_texts() == [str(count) for count in counts]


@pytest.mark.parametrize("apart", [0, 0.5])
def test_a_rule_picked_on_the_slider_ships_exactly_and_keeps_its_warnings(visit, apart):
    frame, fairness = applicants(apart=apart), {"objective": "accuracy"}
    first = study(fairness=fairness).run(frame).document
    page = visit(first, unfolded=True)
    page.locator("#position").fill("3")
    line = page.locator("#choice .finding:visible code").first.inner_text()
    picked = study(fairness=fairness | tomllib.loads(line)).run(frame).document
    assert picked.recommended.coefficients == first.frontier[3].coefficients
    assert picked.target.met == first.frontier[3].meets_target
    assert ("chance" in codes(picked)) == ("chance" in codes(first)) == (apart == 0)
    assert ("meets the target" in first_screen(visit(picked))) == (apart > 0 and picked.target.met)


def test_a_cut_in_a_squared_gap_is_told_in_units_of_effort():
    fairness = {"objective": "accuracy", "discrepancy": "squared_l2", "reduce_by": 0.3}
    document = study(fairness=fairness).run(applicants()).document

    def difference(rule):
        first, second = (np.array(group.effort.direct) for group in rule.splits[0].groups.values())
        return np.linalg.norm((first - second) / [feature.scale for feature in document.features])

    told = int(re.search(r"shrinks by (\d+)%", " ".join(document.verdict))[1])
    assert told == pytest.approx(
        100 - 100 * difference(document.recommended) / difference(document.baseline), abs=0.5
    )


def test_the_gain_holds_over_the_costs_that_the_verdict_gives_and_no_further():
    document = study(fairness={"objective": "accuracy"}).run(applicants()).document
    group, lowest, highest = re.search(
        r"if “(\w+)” find it ([\d.]+) to ([\d.]+) times", document.verdict[-1]
    ).groups()

    def gains_at(multiple):
        def gap(rule):
            first, second = (
                np.array(figures.effort.direct) / (multiple if name == group else 1)
                for name, figures in rule.splits[0].groups.items()
            )
            return np.abs((first - second) / [feature.scale for feature in document.features]).sum()

        return gap(document.recommended) < gap(document.baseline)

    assert all(map(gains_at, np.linspace(float(lowest), float(highest), 20)))
    assert not gains_at(float(highest) + 0.05)


def test_rows_left_out_that_fall_on_one_group_are_said_first():
    frame = applicants()
    frame.loc[(frame.group == "women") & (frame.index % 2 == 0), "tenure"] = np.nan
    share = frame.tenure[frame.group == "women"].isna().mean()
    verdict = study().run(frame).document.verdict
    assert verdict[0].startswith(f"The rows left out fall on one group: {share:.0%} of “women”")


def test_a_model_that_no_rule_matches_misses_the_target():
    document = study(scorecard={"value": "tenure + merit"}).run(applicants()).document
    assert "No rule found predicts well enough" in document.verdict[0]
    assert "target-missed" in codes(document)


def test_a_ratio_over_many_small_groups_counts_them_all_on_all_rows(visit):
    seen = first_screen(visit(study().run(applicants(1200, groups=[f"g{at}" for at in range(17)])).document))
    assert "17 groups, all rows" in seen


SPARSE = {
    "nothing held out, at face value": {
        "data": {"holdout": 0},
        "fairness": {"confidence": False, "reduce_by": 0.999},
    },
    "numeric outcome": {
        "outcome": {"value": "merit", "favourable": None},
        "decision": {"approval_rate": 0.6},
        "rule": {"form": "scorecard"},
    },
    "too few held out": {"data": {"holdout": 0.002}},
    "no gap": {"groups": {"components": "all"}, "fairness": {"objective": "accuracy"}},
    "no effort": {"features": {name: {"cost": "fixed"} for name in ("savings", "tenure", "on_time")}},
    "adjusted, with profit and welfare": {
        "rule": {"form": "adjusted"},
        "scorecard": {"value": "savings + tenure"},
        "decision": {"profit": {"favourable": 1, "unfavourable": -2}},
        "welfare": {"income": "30000 * exp(tenure / 2)", "loan": 5000},
    },
    "nobody approved today": {"scorecard": TODAY | {"cut_off": 100}, "decision": {"approval_rate": 0.5}},
}


def assert_clean(document):
    text = re.sub("<(script|style).*?</\\1>", "", render(document), flags=re.DOTALL)
    assert not re.search(r"\b(None|NaN|nan|inf)\b|\de-\d", text.replace(">None<", ""))
    assert not re.search("–(?!<)", " ".join([*document.verdict, *(each.text for each in document.findings)]))
    for build in CHARTS.values():
        assert (block := build(document)) is None or all(panel.spec() for _, panel in block.panels)


@pytest.mark.parametrize("case", SPARSE)
def test_an_unusual_study_is_written_cleanly(case):
    assert_clean(study(**SPARSE[case]).run(applicants(2000)).document)


@pytest.mark.parametrize("outcome", [{}, None])
def test_an_audit_is_written_cleanly_with_or_without_an_outcome(outcome):
    document = study(scorecard=TODAY, outcome=outcome).audit(applicants()).document
    assert_clean(document)
    assert "approves “women” less often" in document.verdict[0]
    assert "What drives it: “savings”." in document.verdict[2]
