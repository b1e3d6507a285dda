"""Wordings that could mislead a reader who sees only the first screen."""

import pytest

from fairstakes.report.summary import summary
from fairstakes.report.verdict import headline
from fairstakes.report.vocabulary import shown_rules
from tests.report.simulated import AUDIT, BLOCKED, CHANCE, FEATURES, MISSED, simulated
from tests.report.test_sentences import RULE, by_sex, found, said


def miss(split, estimate, limit, *, clear=True, target="approval_ratio"):
    return {"target": target, "split": split, "clear": clear, "estimate": estimate, "limit": limit}


def first_cells(document):
    """The first split's approval ratios, then its incentive gaps."""
    return [
        [cell[:2] for cell in rows[0][1:]] for _, rows in summary(document, shown_rules(document)).parts[:2]
    ]


def test_a_missed_target_names_each_split_the_worst_first():
    misses = [miss("sex", 0.98, 0.949, clear=False), miss("race", 0.88, 0.785)]
    text = found(simulated(**MISSED, search__misses=misses))["target-missed"]
    assert "0.88 by race (at worst 0.78) and 0.98 by sex (at worst 0.94)" in text
    assert "The gap by sex is within chance, so the search did not try to close it." in text
    assert "too thin" not in text


def test_thin_data_is_told_with_this_rules_own_limit():
    document = simulated(**MISSED | {"search__reason": "thin"}, search__misses=[miss("race", 0.96, 0.91)])
    assert "this rule’s approval ratio is 0.96 by race (at worst 0.91)" in found(document)["thin-data"]


def test_no_cut_is_quoted_for_a_missed_gap_that_is_within_chance():
    misses = [
        miss("sex", -12, -30, clear=False, target="reduce_by"),
        miss("race", 0.4, 0.2, target="reduce_by"),
    ]
    text = found(simulated(**MISSED, search__misses=misses))["target-missed"]
    assert "cut in the incentive gap is 40% by race (at worst 20%). The gap by sex" in text


@pytest.mark.parametrize(
    ("changes", "pointed"),
    [
        ({}, True),
        ({"method__form": "adjusted"}, False),
        ({"today": None}, False),
        ({"today__performance": 0.76}, False),
    ],
)
def test_a_costly_rule_points_to_the_adjusted_form(changes, pointed):
    words = said(by_sex(**MISSED, frontier__2__performance=0.75, **changes))
    assert ('form = "adjusted"' in words["What it costs"]) is pointed
    assert words["What we recommend"].startswith('Try form = "adjusted"') is pointed


def test_a_slight_fall_is_said_to_be_within_sampling_error():
    words = said(by_sex(**{f"{RULE}approval_ratio": 0.78}))["Who is harmed"]
    assert "fall from 0.80 to 0.78 is within sampling error" in words
    assert "sampling error" not in said(by_sex())["Who is harmed"]


@pytest.mark.parametrize(("gap", "note"), [(0.04, "still within chance"), (0.06, "now beyond chance")])
def test_a_gap_within_chance_is_given_no_growth(gap, note):
    small = {"splits__0__incentive_gap_clear": False, "today__splits__0__gap": 0.003}
    document = by_sex(**small, **{f"{RULE}gap": gap, f"{RULE}reduction": 1 - gap / 0.003})
    assert [note for _, note in first_cells(document)[1]] == ["within chance", note]


def test_an_equal_ratio_is_not_put_down_to_chance():
    document = by_sex(**CHANCE, today__splits__0__approval_ratio=0.998)
    assert "chance" not in first_cells(document)[0][0][1]
    assert "approved almost equally often" in said(document)["Who is worse off"]


def test_the_group_with_the_strongest_evidence_is_named_first():
    changes = {}
    for name, (rate, margin) in {"small": (0.6, 0.1), "large": (0.61, 0.03), "near": (0.73, 0.03)}.items():
        figures = {"rate": rate, "low": rate - margin, "high": rate + margin}
        changes |= {f"today__splits__0__groups__{name}__approval_{key}": x for key, x in figures.items()}
    document = simulated(FEATURES, {"race": ("small", "large", "near", "top")}, **AUDIT, **changes)
    assert said(document)["Who is worse off"].startswith("“large” and “small”. ")


def test_the_words_and_the_table_give_the_same_incentive_gap():
    assert "differ by 20.0%: that is the incentive gap" in said(by_sex())["Who is worse off"]
    assert first_cells(by_sex())[1] == [("20.0%", ""), ("12.5%", "")]


@pytest.mark.parametrize("changes", [{"target__reduce_by": 0.3}, {f"{RULE}gap_share": 0.2}])
def test_shares_give_way_where_they_would_tell_of_another_cut(changes):
    document = by_sex(**changes)
    assert first_cells(document)[1] == [("0.400", ""), ("0.250", "shrinks by 38%")]
    assert "an incentive gap of 0.400" in said(document)["Who is worse off"]


@pytest.mark.parametrize("changes", [CHANCE, BLOCKED, CHANCE | {"search__reason": "inaccurate"}])
def test_a_kept_baseline_says_what_the_target_was(changes):
    assert said(by_sex(**changes))["What we recommend"].count("gives up at most 0.01 of AUC") == 1


def test_todays_clear_gap_is_not_called_chance_under_the_papers_objectives():
    document = by_sex(search__reason="chance", search__close=["incentives"], method__objective="accuracy")
    assert found(document)["chance"].startswith("Today’s incentive gap is real")
    assert "chance" not in " ".join(document.verdict)


def test_a_comparison_is_not_named_twice():
    splits = {"age < 30": ("age < 30", "not age < 30"), "sex": ("women", "men")}
    document = simulated(FEATURES, splits, checks__uneven_loss=("age < 30", "not age < 30", 0.4, 0))
    assert headline(document).startswith("Today’s rule approves “age < 30” less often than “not age < 30”.")
    assert "(by age" not in " ".join(document.verdict)
    assert "“women” (by sex)" in said(document)["Who is worse off"]


def test_more_shrinkage_is_learning_less_exactly():
    assert "If people learn the rule less exactly" in found(by_sex(sensitivity__1__chosen_gap=0.5))["fragile"]
