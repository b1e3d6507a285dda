"""The page in a real browser."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from tests.report.reading import first_screen
from tests.report.simulated import AUDIT, BLOCKED, CHANCE, FEATURES, MISSED, simulated

AWKWARD = ("</script><b>x", "=1+1", "a.b[0]", "'q\" \\ {{ 7*7 }}", "<!--<script>", "__proto__", "年収")
# These names differ only in the middle.
LONG_FEATURES = [f"{'months_since_the_' * 2}{at}{'_day_late_payment' * 2}" for at in range(40)]
LONG_GROUPS = [f"Native Hawaiian or Other Pacific Islander, {at}, not Hispanic or Latino" for at in range(8)]
THREE_SPLITS = {
    "sex": ("women", "men"),
    "race": ("Black or African American", "White"),
    "age": ("62+", "18-61"),
}
WORRIED = {"checks__protected_traits": ["age"], "checks__constant": ["savings"]}


LONG_MISS = MISSED | {"frontier__2__performance": 0.7, "splits__1__incentive_gap_clear": False}
LONG_MISS["search__misses"] = [
    {"target": "approval_ratio", "split": split, "clear": bool(at), "estimate": 0.9, "limit": 0.8}
    for at, split in enumerate(THREE_SPLITS)
]


def rows(table):
    cells = table.locator("tbody tr:has(td)")
    return cells.evaluate_all(
        "rows => rows.map(row => [...row.children].map(cell => cell.firstChild?.textContent.trim()))"
    )


@pytest.mark.parametrize(
    ("changes", "finding", "cost", "worry"),
    [
        (WORRIED, "A fairer rule meets the target", "0.007 of AUC", "protected trait: “age”. 1 more below"),
        (MISSED, "misses the target", "0.007 of AUC", "no rule that the search found reaches"),
        (LONG_MISS, "before you use the new scorecard", "0.120 of AUC", "did not try to close it"),
        (BLOCKED, "Keep today’s rule. What blocks", "No decision changes", "The gaps remain"),
        (AUDIT, "approves 60% of “women”", "An audit weighs no other rule", "No check raised one"),
        ({"today": None}, "names no rule in use today", "0.009 of AUC", "No check raised one"),
        ({"checks__uneven_loss": ("sex", "women", 0.4, 0)}, "fall on one group", "0.007", "only its members"),
    ],
)
def test_the_first_screen_holds_the_whole_verdict(visit, changes, finding, cost, worry):
    document = simulated(FEATURES, THREE_SPLITS, **changes)
    page = visit(document)
    seen = first_screen(page)
    assert all(words in seen for words in (finding, cost, worry, "1 is equal", "set aside to test"))
    assert page.locator("#verdict").evaluate("verdict => verdict.getBoundingClientRect().bottom") <= 800
    assert page.locator("details[open]").count() == 0


def test_the_first_screen_says_when_gaps_are_within_chance(visit):
    seen = first_screen(visit(simulated(FEATURES, {"sex": ("women", "men")}, **CHANCE)))
    assert "no gap between groups is larger than chance would give" in seen
    assert "0.80 within chance" in seen
    assert "meets" not in seen


def test_a_ratio_says_whom_and_which_rows_it_covers(visit):
    page = visit(simulated(splits__1__counted_on="all", splits__1__groups__1__role="too small"))
    seen = first_screen(page)
    assert "by sex 2 groups, held-out rows" in seen
    assert "by race 2 largest groups, all rows" in seen


def test_the_slider_shows_each_rule_with_its_target_its_harms_and_how_to_ship_it(visit):
    harm = {"protection": "effort", "split": "sex", "group": "men", "before": 0.75, "after": 0.7}
    page = visit(simulated(frontier__4__harms=[harm]), unfolded=True)
    told, ring = page.locator("#choice .finding:visible"), page.locator("#trade-off .ring:visible").first
    places = []
    for position, ratio, gap, words in [
        (1, "0.83", "0.325", "It meets the target .* It harms no group"),
        (4, "0.93", "0.100", "It misses the target .* “men” are pushed 6.7% less to improve"),
    ]:
        page.locator("#position").fill(str(position))
        assert re.search(f"{words}.*pick = {position} under", told.inner_text(), re.DOTALL)
        summary = rows(page.locator(".stop:visible table").first)
        assert (summary[0], summary[2]) == (["by sex", "0.80", ratio], ["by sex", "0.400", gap])
        places.append(ring.bounding_box()["x"] + ring.bounding_box()["width"] / 2)
    ticks = page.locator("#trade-off .plot").first.locator(".tick.x")
    along = ticks.evaluate_all("all => all.map(tick => [tick.getBoundingClientRect().x, +tick.innerText])")
    assert np.interp(places, *zip(*along, strict=True)) == pytest.approx([0.325, 0.1], abs=0.002)


def test_the_keyboard_keeps_its_place_on_going_back_to_the_recommended_rule(visit):
    page = visit(simulated(), unfolded=True)
    page.locator("#position").press("ArrowRight")
    assert page.locator("#choice .finding:visible strong").inner_text() == "Rule 3"
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert page.locator("#choice .finding:visible strong").inner_text() == "Rule 2 (recommended)"
    assert page.locator("#position").input_value() == "2"
    assert page.locator(":focus:visible").inner_text() == "Back to the recommended rule"


def test_bars_are_as_long_as_their_values_and_negative_ones_run_left(visit):
    document = simulated()
    page = visit(document, unfolded=True)
    boxes = page.locator("#coefficients .last .bar").evaluate_all(
        "bars => bars.map(bar => [bar.getBoundingClientRect().left, bar.getBoundingClientRect().right])"
    )
    zero = boxes[0][0]
    lengths = np.array([left + right - 2 * zero for left, right in boxes])
    weights = np.array(sorted(document.recommended.coefficients, key=abs, reverse=True))
    assert lengths / lengths[0] == pytest.approx(weights / weights[0], abs=2e-3)


def test_names_stay_text(visit):
    page = visit(simulated(AWKWARD, {AWKWARD[0]: AWKWARD}, title=AWKWARD[0]), unfolded=True)
    assert page.locator("h1").text_content() == AWKWARD[0]
    assert page.locator("script").count() == 1
    for chart in ("coefficients", "approvals", "worthwhile-effort", "gains"):
        assert set(page.locator(f"#{chart} .label").all_text_contents()) == set(AWKWARD)


@pytest.mark.parametrize("width", [360, 1280])
def test_long_labels_are_whole_and_the_page_fits_its_window(visit, width):
    page = visit(simulated(LONG_FEATURES, {"race × sex": LONG_GROUPS}), width=width, unfolded=True)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#approvals .label").all_inner_texts() == LONG_GROUPS
    assert len(set(page.locator("#coefficients .label").all_inner_texts()) & set(LONG_FEATURES)) == 16
    cut = "labels => labels.filter(l => l.scrollWidth > l.clientWidth || l.scrollHeight > l.clientHeight + 1).length"
    assert page.locator(".label").evaluate_all(cut) == 0
    assert min(page.locator(".track").evaluate_all("all => all.map(track => track.clientWidth)")) > 80


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_page_follows_the_theme_and_all_text_stands_out(visit, theme):
    page = visit(simulated(**MISSED, **WORRIED), theme=theme, unfolded=True)
    paper, *inks = page.evaluate(
        """() => [getComputedStyle(document.documentElement).backgroundColor,
        ...new Set([...document.querySelectorAll('body *:not(input)')].map(part => getComputedStyle(part).color))]"""
    )

    def luminance(colour):
        channels = np.array(re.findall(r"\d+", colour)[:3], dtype=float) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05

    assert (luminance(paper) < 0.1) == (theme == "dark")
    assert min(np.exp(abs(np.log(luminance(ink) / luminance(paper)))) for ink in inks) >= 4.5


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")
def test_paper_gets_the_same_legible_pages_from_any_window(visit):
    document = simulated(FEATURES, {"race × sex": LONG_GROUPS})

    def printed(**window):
        page = visit(document, **window)
        words = subprocess.run(
            ["pdftotext", "-bbox", "-", "-"], input=page.pdf(), capture_output=True, check=True
        )
        assert page.locator("details[open]").count() == 0
        return words.stdout.decode().partition("<body>")[2]

    wide = printed(width=1600)
    assert printed(width=500, theme="dark") == wide
    words = re.findall(r'yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', wide)
    assert min(float(bottom) - float(top) for top, _, bottom, _ in words) > 7
    # A letter page is 612 points wide, with a margin of 42.
    assert max(float(right) for _, right, _, _ in words) < 571
    assert "Incentive gap (smaller is fairer)" in " ".join(text for *_, text in words)
    assert "loans.csv" in wide.rpartition("<page")[2]
