"""Awkward tables, and random settings for them."""

import numpy as np
import pandas as pd

CODE = -7
SIZES, ODD_SIZES = (80, 300, 300, 1000, 1000), (3, 25, 30, 40, 60, 4000)


class Draw:
    """A seeded table and study. Each call picks one of its arguments."""

    def __init__(self, seed):
        self.generator = np.random.default_rng(seed)
        self.frame = self._table(ODD_SIZES if seed % 10 == 7 else SIZES)
        self.names = list(self.frame.filter(regex="^x"))
        self.audit = self(False, False, False, False, True)
        self.paper = self(False, False, False, True)
        self.form = "linear" if self.paper else self("linear", "linear", "scorecard", "scorecard", "adjusted")
        self.settings = self._settings()

    def __call__(self, *options):
        return options[self.generator.integers(len(options))]

    def rarely(self, *options):
        return self({}, {}, {}, self(*options))

    def _table(self, sizes):
        generator, pick = self.generator, self
        rows, size, count = pick(*sizes), pick(1, 2, 3, 3, 6), pick(2, 2, 2, 3, 5)
        groups = generator.choice(count, rows, p=generator.dirichlet(np.full(count, pick(3, 50))))
        features = generator.normal(size=(size, rows)) * generator.uniform(0.3, 2, (size, count))[:, groups]
        features += pick(0, 0.7, 2) * generator.normal(size=(size, count))[:, groups]
        for values in features[pick(0, 1, 1) :]:
            rare, heavy, copied, narrow = (
                values > 2.5,
                np.exp(values),
                2 * features[0] + 1,
                1e3 + 1e-6 * values,
            )
            values[:] = pick(
                values,
                values,
                values,
                values > 0,
                values.round(),
                rare,
                heavy,
                copied,
                narrow,
                groups == 0,
                3.3,
            )
        deviations = np.maximum(features.std(axis=1, keepdims=True), 1e-9)
        signal = generator.normal(size=size) @ (
            (features - features.mean(axis=1, keepdims=True)) / deviations
        )
        for values in features:
            values[generator.random(rows) < pick(0, 0, 0, 0.01, 0.2)] = np.nan
            values[generator.random(rows) < pick(0, 0, 0, 0.01, 0.2)] = CODE
        likely = np.clip(0.2 + 0.6 * (groups == 0) + generator.normal(0, 0.1, rows), 0, 1)
        return (
            pd.DataFrame(features.T)
            .add_prefix("x")
            .assign(
                g=groups,
                h=generator.choice(["u", "v", "?"], rows, p=pick([0.5, 0.5, 0], [0.6, 0.38, 0.02])),
                kind=generator.choice(
                    np.array(["a", "b", "c", None]), rows, p=generator.dirichlet([3, 2, 1, 0.3])
                ),
                p=likely,
                y=signal * pick(0.1, 1, 1, 20) + generator.logistic(size=rows),
                today=(signal + generator.normal(size=rows)).round(pick(0, 6)),
                income=generator.lognormal(10, 1, rows).round(pick(0, -4)),
                w=generator.uniform(0, 3, rows),
                n=generator.integers(0, 4, rows),
                person=np.arange(rows) // pick(1, 2),
            )
        )

    def _feature(self, at):
        pick, rarely, earlier = self, self.rarely, self.names[:at:2]
        shapes = ("rising", "falling", "peak", "valley", "free")
        return (
            rarely({"cost": pick("fixed", 1e-3, 50, {"0": 2})})
            | rarely({"sign": pick("+", "-")}, {"shape": pick(*shapes)})
            | rarely({"desirability": pick(0, 3)}, {"better": pick("higher", "lower")})
            | rarely({"caused_by": earlier}, {"believed_causes": {"0": dict.fromkeys(earlier, 0.5)}})
            | pick({}, {"fill": pick("apart", "apart", "median", 0.0)})
            | pick({}, {"special": [CODE]})
            | rarely({"bins": pick(False, 2, 5, [0.0], [-1.0, 0.5, 1e4])})
            | rarely({"clip": [-1, np.inf]}, {"step": 0.5}, {"range": [-np.inf, 1e9]})
        )

    def _fairness(self, binary, welfare):
        pick, rarely = self, self.rarely
        gap = pick({"reduce_by": pick(0, 0.3, 1)}, {"tolerance": pick(0, 0.05)})
        target = pick({}, {}, gap, {"max_drop": pick(0, 0.5)}, {"max_profit_drop": 0.05} if binary else {})
        fairness = {"confidence": pick(False, 0.95)} | rarely(
            {"discrepancy": "squared_l2"}, {"pick": pick(0, 1)}
        )
        if self.paper:
            return (
                fairness | target | {"objective": pick("accuracy", "accuracy", "welfare", "prediction_error")}
            )
        ratio = {"approval_ratio": pick(0.5, 0.8, 1)}
        close = ["incentives", "approvals", *["welfare"] * bool(welfare)]
        return (
            fairness
            | pick(target, target, ratio, ratio | gap)
            | rarely({"close": [pick(*close)]}, {"close": close})
            | rarely({"protect": []}, {"protect": pick("approvals", "effort", "distance", "signs")})
        )

    def _today(self):
        pick, first = self, self.names[0]
        binned = {first: {"bins": [0.0, 1.0], "points": [0, 10, 25]} | self.rarely({"blank": 5})}
        score = pick({"value": "today"}, {"value": "1 / (1 + exp(-today))"}, {"value": "income"})
        if self.form != "adjusted":
            score = pick(score, {"points": {first: 1}}, {"points": binned, "base": -5})
        today = score | pick({}, {}, {"cut_off": 0.5}, {"decision": "today > 0"})
        return today if self.audit or self.form == "adjusted" else pick(None, None, today)

    def _settings(self):
        pick, rarely = self, self.rarely
        outcomes = [{"value": "y > 0", "favourable": True}] * 2 + [{"value": "y > 2", "favourable": False}]
        outcome = pick(*outcomes, {"value": "y"}, *[None, None] * self.audit)
        binary = bool(outcome and "favourable" in outcome)
        first = pick(
            *[{"by": "g"}] * 4, {"by": ["g", "h"]}, {"probabilities": {"0": "p", "1": "0.9 * (1 - p)"}}
        )
        first = first | rarely({"components": pick(1, 2, "all")}, {"shrinkage": pick(1e-4, 10)})
        least = {"min_size": pick(10, 10, 30)}
        splits = [first | least, *[{"by": "h", "unknown": "?"} | least] * (not self.paper and pick(0, 1))]
        welfare = pick(None, None, {"income": "income", "loan": 5000}, {"weights": "1 + (g = 0)::int"})
        fairness = self._fairness(binary, welfare)
        if "discrepancy" not in fairness:
            fairness |= rarely({"discrepancy": "asymmetric", "privileged": ["0", "u"][: len(splits)]})
        profit = {"profit": {"favourable": "0.1 * income", "unfavourable": pick(-2000, "-0.2 * income")}}
        category = {"kind": {"categories": ["b", "c"]} | pick({}, {"fill": 0}, {"fill": "apart"})}
        settings = {
            "data": {"holdout": pick(0, 0.25, 0.25, 0.01)}
            | rarely({"weight": "w"}, {"count": "n"}, {"id": "person"}, {"id": "person", "weight": "w"}),
            "outcome": outcome,
            "groups": splits,
            "rule": {"form": self.form},
            "features": {name: self._feature(at) for at, name in enumerate(self.names)} | pick({}, category),
            "fairness": fairness,
            "decision": pick(
                {"approval_rate": pick(0.6, 0.6, 0.02, 0.999)}, {} if binary else {"approval_rate": 0.5}
            )
            | (profit if "max_profit_drop" in fairness or (binary and pick(0, 0, 1)) else {}),
            "scorecard": self._today(),
            "welfare": welfare,
        }
        return {name: table for name, table in settings.items() if table is not None}
