"""Made-up results of any size, with round figures, so that a test knows what the words must say."""

import numpy as np

from fairstakes.report.document import Document
from fairstakes.report.sentences import told

FEATURES = ("savings", "utilisation", "years_employed", "age")
SPLITS = {"sex": ("women", "men"), "race": ("Black", "Asian", "White")}


def simulated(features=FEATURES, splits=SPLITS, /, *, rules=5, **changes):
    """A run that meets its target. Today's rule approves 60% of each split's first group and 75% of its last.

    Along the frontier the first group's rate rises to 70% and the incentive gap falls from 0.4 to 0.1. The
    middle rule is chosen. Each of the `changes` sets the value at a path, such as `frontier__2__gap`.
    """
    content = {
        "title": "A simulated lender",
        "target": dict.fromkeys(["max_profit_drop", "reduce_by", "tolerance", "approval_ratio"])
        | {"max_drop": 0.01, "confidence": 0.95, "met": True},
        "search": {
            "reason": "met",
            "kept": False,
            "close": ["incentives", "approvals"],
            "protect": ["approvals", "effort", "distance", "signs"],
            "weighed": rules + 2,
            "set_aside": 2,
            "lifted": [],
        },
        "metric": "AUC",
        "features": [_feature(name, fixed=name == features[-1]) for name in features],
        "causes": [
            {"cause": features[2], "effect": features[0], "weight": 0.3, "estimated": True},
            {"cause": features[0], "effect": features[1], "weight": -0.2, "estimated": False},
        ],
        "splits": [_split(name, groups) for name, groups in splits.items()],
        "today": _rule(features, splits, 0) | {"card": None, "meets_target": None},
        "unconstrained": _rule(features, splits, 0) | {"performance": 0.822, "meets_target": None},
        "frontier": [_rule(features, splits, at / (rules - 1)) for at in range(rules)],
        "chosen": rules // 2,
        "card": [{"name": name, "label": name, "shape": "rising", "bins": _BINS} for name in features],
        "comparisons": [
            _comparison(rule, split, group, len(features))
            for rule in ("baseline", "chosen")
            for split, groups in splits.items()
            for group in groups[:-1]
        ],
        "proxies": [
            {"feature": name, "tells": [0.6] * len(splits), "adds": 0.01, "approval_ratio_without": 0.83}
            for name in (*features, None)
        ],
        "advice": [
            {"split": split, "group": group, "no_way": 0.04, "median_cost": 0.8, "worthless": 0.1}
            | {"changes": {features[0]: (0.9, 1200.0), features[1]: (0.5, -0.15)}}
            for split, groups in splits.items()
            for group in groups
        ],
        "sensitivity": [
            {"kind": "learning", "setting": "shrinkage", "value": shrinkage, "raised": shrinkage > 0.25}
            | {"baseline_gap": 0.4, "chosen_gap": 0.26}
            for shrinkage in (0.125, 0.5)
        ],
        "cost_range": {
            "split": next(iter(splits)),
            "group": _first(splits)[-1],
            "lowest": 0.8,
            "highest": 1.2,
        },
        "checks": {},
        "welfare": {
            "utility": "logarithmic",
            "median_loan_to_income": 0.2,
            "rows": 5000,
            "rows_without_utility": 0,
            "rules": [_contender(name, _first(splits)) for name in ("Today’s rule", "Recommended rule")],
        },
        "rows": {"read": 20_000, "used": 20_000, "fitted": 15_000, "held_out": 5000}
        | {"left_out": [], "sampled": None},
        "method": {
            "form": "scorecard",
            "objective": "likelihood",
            "discrepancy": "l1",
            "learning": "ridge regression on their peers",
            "exact": False,
            "prediction_error": None,
            "bounds": {},
            "files": ["loans.csv: comma-separated, UTF-8"],
            "fingerprint": "0123456789abcdef",
            "versions": {"fairstakes": "0"},
            "study": '[data]\npath = "loans.csv"\n',
        },
    }
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("__"))
        place = content
        for step in steps:
            place = place[step]
        place[last] = value
    return told(Document.model_validate(content))


AUDIT = {"target": None, "search": None, "unconstrained": None, "frontier": [], "chosen": None}
AUDIT |= {"card": [], "advice": [], "sensitivity": [], "cost_range": None}
MISSED = {"search__reason": "unreachable", "target__met": False}
MISSED |= {"target__max_drop": None, "target__approval_ratio": 0.95}
BLOCKED = {"search__reason": "blocked", "search__kept": True, "chosen": 0, "target__met": False}
BLOCKED["search__lifted"] = [
    {"protection": "effort", "gap_reduction": 0.05, "approval_ratio": 0.8},
    {"protection": "distance", "gap_reduction": 0.3, "approval_ratio": 0.85},
]
CHANCE = {"search__reason": "chance", "search__kept": True, "chosen": 0}
CHANCE |= {"splits__0__incentive_gap_clear": False, "splits__0__approval_gap_clear": False}

_BINS = [
    {"name": "x ≤ 0", "interval": (None, 0), "share": 0.1, "outcome_rate": 0.5},
    {"name": "0 < x ≤ 500", "interval": (0, 500), "share": 0.3, "outcome_rate": 0.7},
    {"name": "500 < x ≤ 5,000", "interval": (500, 5000), "share": 0.3, "outcome_rate": 0.8},
    {"name": "x > 5,000", "interval": (5000, None), "share": 0.2, "outcome_rate": 0.9},
    {"name": "blank", "interval": None, "share": 0.1, "outcome_rate": 0.6},
]


def _first(splits):
    return next(iter(splits.values()))


def _feature(name, fixed):
    named = dict.fromkeys(["name", "owner", "label", "value"], name)
    assumed = {"desirability": 1, "better": "higher", "sign": None, "cost": None if fixed else {"": 1}}
    return named | assumed | {"mean": 10, "scale": 2}


def _split(name, groups):
    return {
        "name": name,
        "groups": [
            {"name": group, "role": "compared", "people": 20_000 // len(groups), "protected": True}
            for group in groups
        ],
        "reference": groups[-1],
        "too_small": [],
        "counted_on": "held-out",
        "incentive_gap_clear": True,
        "approval_gap_clear": True,
        "chance_gap": 0.05,
        "from_probabilities": False,
    }


def _rule(features, splits, along):
    weights = np.linspace(0.6, -0.2, len(features)) * (1 - along / 4)
    gap, low = 0.4 - 0.3 * along, 0.6 + 0.1 * along

    def group(rate):
        effort = {"direct": (weights * rate).tolist(), "spill_over": (weights[::-1] / 9).tolist()}
        effort |= {"worthwhile": rate, "distance": 2 - rate, "approval_after_response": rate + 0.1}
        rates = {"approval_rate": rate, "approval_low": rate - 0.02, "approval_high": rate + 0.02}
        rates |= {"true_positive_rate": rate + 0.1, "false_positive_rate": rate - 0.3}
        return rates | {"gained": 200 * along, "lost": 120 * along, "effort": effort}

    def figures(groups):
        rates = np.linspace(low, 0.75, len(groups)).tolist()
        return {
            "gap": gap,
            "worst_pair": (groups[-1], groups[0]),
            "gap_share": gap / 2,
            "gap_low": gap - 0.03,
            "gap_high": gap + 0.03,
            "reduction": 1 - gap / 0.4,
            "approval_ratio": round(low / 0.75, 9),
            "ratio_low": low / 0.75 - 0.03,
            "ratio_high": low / 0.75 + 0.03,
            "lowest": groups[0],
            "highest": groups[-1],
            "groups": dict(zip(groups, map(group, rates), strict=True)),
        }

    return dict.fromkeys(["profit", "welfare_share", "tolerance", "loss", "duality_gap"]) | {
        "performance": 0.82 - 0.028 * along**2,
        "approval_rate": 0.7,
        "cut_off": 600,
        "gap": gap,
        "approval_ratio": round(low / 0.75, 9),
        "splits": [figures(groups) for groups in splits.values()],
        "harms": [],
        "meets_target": along <= 0.5,
        "coefficients": weights.tolist(),
        "points": (weights / 2).tolist(),
        "linear_fit": 0.9,
        "card": [[0, 0, 20, 20 + round(8 * along), 20] for _ in features],
    }


def _comparison(rule, split, group, features):
    return {
        "rule": rule,
        "split": split,
        "group": group,
        "approval_ratio": {"value": 0.8, "low": 0.77, "high": 0.83},
        "standardised_difference": {"value": -0.3, "low": -0.35, "high": -0.25},
        "outcome_rate": 0.71,
        "expected_rate": 0.69,
        "people_share": 0.3,
        "welfare_share": 0.25,
        "drivers": [0.05, -0.25, -0.1, *[0] * (features - 3)],
        "unexplained": 0,
    }


def _contender(name, groups):
    def stake(name):
        figures = {"people": 1000, "approval_rate": 0.7, "gained": 40, "lost": 30, "utility_change": 1.5}
        return figures | {"name": name, "share": 0.4, "lowest": 0.3, "highest": 0.45}

    gaps = dict.fromkeys(["approval_gap", "true_positive_gap", "false_positive_gap", "effort_gap"], 0.1)
    stakes = {"by_group": list(map(stake, groups)), "by_income": list(map(stake, ("Poorer", "Richer")))}
    return (
        gaps
        | stakes
        | {"name": name, "benchmark": False, "accuracy": 0.8, "approval_rate": 0.7, "lottery_share": 0}
    )
