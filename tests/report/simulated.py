"""A simulated results document with every optional part, for any names and any size."""

import numpy as np

from fairstakes.report.document import Document

FEATURES = ("income", "utilisation", "years_employed", "savings", "late_payments", "age")
GROUPS = ("women", "men")


def simulated(*, features=FEATURES, groups=GROUPS, steps=21, **changes):
    random = np.random.default_rng(0)
    scales = 10 ** random.uniform(-1, 4, len(features))
    start, end = random.normal(size=(2, len(features))) / np.sqrt(len(features))
    pushes = {group: random.uniform(0.3, 1.2, len(features)) for group in groups}
    rates = {group: random.uniform(0.5, 0.8) for group in groups}

    def rule(fairness):
        weights = start + 0.5 * fairness * (end - start)
        gap = 0.48 - 0.4 * fairness
        efforts, outcomes = {}, {}
        for group in groups:
            direct = np.append((pushes[group] * weights * scales)[:-1], 0)
            spill_over = np.append([0, 0.4 * direct[0] / scales[0] * scales[1]], np.zeros(len(features) - 2))
            worthwhile = np.sum(direct / scales * np.sign(start))
            efforts[group] = {
                "direct": list(direct),
                "spill_over": list(spill_over),
                "worthwhile": worthwhile,
            }
            rate = rates[group] + 0.4 * fairness * (0.65 - rates[group])
            outcomes[group] = {
                **{"approval_rate": rate, "approval_low": rate - 0.02, "approval_high": rate + 0.02},
                **{"true_positive_rate": rate + 0.1, "false_positive_rate": rate - 0.3},
                **{"gained": round(400 * fairness * rate), "lost": None if fairness else 0},
            }
        approved = [outcome["approval_rate"] for outcome in outcomes.values()]
        return {
            **{"tolerance": gap, "loss": fairness**2, "duality_gap": 1e-15, "worst_pair": groups[:2]},
            **{"gap": gap, "gap_low": gap - 0.03, "gap_high": gap + 0.04, "reduction": 1 - gap / 0.48},
            **{"performance": 0.83 - 0.06 * fairness**3, "approval_rate": 0.65},
            **{"coefficients": list(weights), "points": list(weights / scales)},
            **{"approval_ratio": min(approved) / max(approved), "effort": efforts, "outcomes": outcomes},
        }

    def stakes(names):
        return [
            {"name": name, "people": 1200, "approval_rate": 0.6, "gained": int(random.integers(10, 90))}
            | {"lost": int(random.integers(10, 90)), "utility_change": random.normal(), "share": share}
            | {"lowest": 0.8 * share, "highest": 1.1 * share}
            for name, share in zip(names, random.dirichlet([20] * len(names)), strict=True)
        ]

    contenders = [
        {"name": name, "benchmark": name == "Group thresholds", "accuracy": 0.8, "approval_rate": 0.65}
        | {"approval_gap": 0.05, "true_positive_gap": 0.04, "false_positive_gap": None, "effort_gap": 0.3}
        | {
            "lottery_share": 0,
            "by_group": stakes(groups),
            "by_income": stakes(["under 30,000", "30,000 or more"]),
        }
        for name in ("Unconstrained rule", "Chosen rule", "Group thresholds")
    ]
    content = {
        "title": "A simulated lender",
        "verdict": [
            "The unconstrained rule pushes the groups unequally.",
            "The chosen rule narrows the gap.",
        ],
        "findings": [
            {"code": level, "level": level, "text": f"A simulated {level} about {features[0]}."}
            for level in ("note", "caution", "alert")
        ],
        "target": {"kind": "reduce_by", "value": 0.3, "confidence": 0.95, "met": True},
        "metric": "AUC",
        "features": [
            {"name": name, "value": name, "mean": 2 * scale, "scale": scale, "desirability": 1, "sign": None}
            | {
                "better": "higher",
                "cost": None if name == features[-1] else dict.fromkeys(groups, 1) | {groups[0]: 2},
            }
            for name, scale in zip(features, scales, strict=True)
        ],
        "causes": [
            {"cause": features[cause], "effect": features[effect], "weight": weight, "estimated": True}
            for cause, effect, weight in [(0, 1, 0.4), (-1, 0, 0.2), (-1, 1, -0.1)]
        ],
        "groups": [
            *({"name": name, "role": "compared", "fitted": 3600, "held_out": 1200} for name in groups),
            {"name": "not given", "role": "too small", "fitted": 7, "held_out": 3},
        ],
        "reference": groups[1],
        "frontier": [rule(fairness) for fairness in np.linspace(0, 1, steps)],
        "chosen": steps // 2,
        "sensitivity": [
            {"change": f"Costs doubled for {groups[0]}", "unconstrained_gap": 0.6, "chosen_gap": 0.4}
        ],
        "scorecard": {
            "today": rule(0.2) | {"performance": 0.8},
            "linear_fit": 0.93,
            "alternative": rule(0.75),
        },
        "welfare": {"utility": "log", "median_loan_to_income": 0.2, "rows": 2400}
        | {"rows_without_utility": 6, "rules": contenders},
        "rows": {"read": 9700, "used": 9610, "fitted": 7207, "held_out": 2403, "sampled": None}
        | {"left_out": [{"reason": f"{features[0]} is blank", "group": groups[0], "rows": 4}]},
        "method": {
            "objective": "accuracy",
            "discrepancy": "l1",
            "learning": "Ridge regression.",
            "exact": True,
        }
        | {"chance_gap": 0.05, "prediction_error": 0.2, "bounds": {"C": 0.4}, "files": ["loans.csv: UTF-8"]}
        | {
            "fingerprint": "0" * 16,
            "versions": {"fairstakes": "0.1.0"},
            "study": f"[features.{features[0]!r}]",
        },
    }
    return Document.model_validate(content | changes)
