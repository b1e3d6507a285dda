"""The results of a study of simulated applicants, for any names and any size."""

import numpy as np
import pyarrow as pa

from fairstakes.study.study import Study

FEATURES = ("savings", "utilisation", "years_employed", "age")
GROUPS = ("women", "men")


def simulated(features=FEATURES, groups=GROUPS, /, *, people=1500, **tables):
    """`people` a group, and seven more in a group too small to compare. A table given as None is dropped."""
    random = np.random.default_rng(0)
    member = np.append(np.repeat(range(len(groups)), people), [-1] * 7)
    spreads = random.uniform(0.3, 1.5, (len(groups), len(features)))
    values = random.normal(size=(len(member), len(features))) * spreads[member]
    values[:, 1] += 0.4 * values[:, 0]
    merit = values @ random.uniform(-1, 1, len(features)) + random.logistic(size=len(member))
    columns = {
        "group": np.array([*groups, "other"])[member],
        "repaid": merit > 0,
        "merit": merit,
        "income": random.lognormal(10.5, 0.5, len(member)),
        **dict(zip(features, values.T, strict=True)),
    }
    settings = {
        "outcome": {"value": "repaid", "favourable": True},
        "groups": {"by": "group"},
        "features": {name: {} for name in features} | {features[1]: {"caused_by": features[0]}},
        "scorecard": {"points": {features[0]: 1, features[2]: -1}},
        "welfare": {"income": "income", "loan": 5000},
    } | tables
    study = Study({name: keys for name, keys in settings.items() if keys is not None})
    return study.run(pa.table(columns)).document
