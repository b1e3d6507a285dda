import numpy as np
import pytest

from fairstakes.drafting.special_codes import find_codes
from tests.drafting.drafts import applicants, drafted

AMOUNTS = {
    "scores": lambda draw, size: draw.integers(300, 851, size),
    "counts": lambda draw, size: draw.poisson(1.5, size),
    "long counts": lambda draw, size: draw.geometric(0.2, size) - 1,
    "days before": lambda draw, size: -draw.integers(0, 15_000, size),
    "incomes": lambda draw, size: np.round(draw.lognormal(10.5, 1, size)),
    "round incomes": lambda draw, size: np.round(draw.lognormal(10.5, 1, size), -3),
    "monthly pay": lambda draw, size: np.append(draw.integers(800, 9000, size), [40_000 // 12] * 100),
    "balances": lambda draw, size: np.round(draw.normal(500, 400, size)),
    "changes": lambda draw, size: draw.poisson(1, size) - draw.poisson(1, size),
    "centred scale": lambda draw, size: draw.integers(-2, 3, size),
    "terms": lambda draw, size: draw.choice([12, 24, 36, 48, 60, 84, 120, 180, 360], size),
    "ages": lambda draw, size: draw.integers(18, 81, size),
    "capped percent": lambda draw, size: np.minimum(draw.integers(0, 130, size), 100),
    "mostly zero": lambda draw, size: np.round(draw.lognormal(7, 1.5, size)) * (draw.random(size) < 0.1),
    "flags": lambda draw, size: draw.integers(1, 3, size),
}


@pytest.mark.parametrize(
    ("kind", "codes", "unclear"),
    [
        ("balances", [-9999, -8888], False),
        ("incomes", [-9999, -8888], False),
        ("counts", [-9, -8, -7], False),
        ("long counts", [-9, -8, -7], False),
        ("incomes", [-9, -8, -7], False),
        ("scores", [1111, 7777, 8888], False),
        ("scores", [0], False),
        ("scores", [-1, 9003], True),
        ("days before", [365243], False),
        ("counts", [96, 98], False),
        ("flags", [1111], False),
        ("long counts", [-2, -1], True),
        ("scores", [1234], True),
        ("ages", [99], False),
        ("incomes", [99999], True),
    ],
)
def test_codes_are_found_by_how_they_sit(kind, codes, unclear):
    for seed in range(5):
        values = np.append(AMOUNTS[kind](np.random.default_rng(seed), 5000), np.repeat(codes, 60))
        found = find_codes(values.astype(float))
        assert [code.value for code in found] == codes
        assert any(code.unclear for code in found) == unclear


@pytest.mark.parametrize("kind", AMOUNTS)
def test_ordinary_amounts_hold_no_code(kind):
    for seed in range(30):
        values = AMOUNTS[kind](np.random.default_rng(seed), [200, 3000, 30_000][seed % 3])
        assert find_codes(values.astype(float)) == []


def test_a_rare_value_is_a_code_only_if_it_is_spelt_like_one():
    scores = AMOUNTS["scores"](np.random.default_rng(0), 5000)
    assert [code.value for code in find_codes(np.append(scores, [-999.0, 52_340, -17]))] == [-999]
    for kind, rare in ("flags", [666, 666]), ("terms", [999_999.375]), ("ages", [1e6, 1e6]):
        values = np.append(AMOUNTS[kind](np.random.default_rng(0), 5000), rare).astype(float)
        assert [code.value for code in find_codes(values)] == rare[:1]


def test_the_draft_says_what_it_found_and_asks_where_unsure(tmp_path):
    frame, generator = applicants(6000)
    good, some = frame["repaid"] == "yes", generator.random((3, 6000)) < 0.3
    months = np.round(generator.uniform(1, 50, 6000) + 25 * good * generator.random(6000))
    frame = frame.assign(
        bureau=np.where(some[0], 9999, generator.integers(300, 851, 6000)),
        since_default=np.where(generator.random(6000) < 0.15 + 0.3 * good, 0, months),
        savings=np.where(
            generator.random(6000) < 0.5 - 0.3 * good, 0, months * generator.integers(5, 15, 6000)
        ),
    )
    draft = drafted(tmp_path, frame)
    special = {name: keys["special"] for name, keys in draft.features.items() if "special" in keys}
    assert special == {"bureau": [9999], "since_default": [0]}
    assert "clip" not in draft.features["bureau"]
    assert "9999 in bureau" in draft.said
    assert "0 in since_default" in draft.asked
    assert '0 mean "not known" in savings' in draft.asked
