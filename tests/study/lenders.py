"""Small simulated tables, and studies of them."""

from functools import cache

import fairstakes as fs
from fairstakes.study.demo import simulated_lender

FEATURES = ["age", "education", "years_employed", "savings", "on_time_share"]


@cache
def _lender(rows, seed):
    return simulated_lender(rows, seed).to_pandas()


def lender(rows=4000, seed=0):
    return _lender(rows, seed).copy()


def study(**tables):
    """A study of the simulated lender, with these keys changed."""
    plain = {
        "outcome": {"value": "repaid", "favourable": "yes"},
        "groups": {"by": ["sex"]},
        "features": {name: {} for name in FEATURES} | {"age": {"cost": "fixed"}},
    }
    return fs.Study(plain).replace(**tables)


def codes(results):
    return [finding.code for finding in results.document.findings]


def numbers(content, skipped=()):
    """Every number in a nested structure, by its path."""
    if isinstance(content, dict | list | tuple):
        items = content.items() if isinstance(content, dict) else enumerate(content)
        return {
            f"{key}/{path}": number
            for key, value in items
            if key not in skipped
            for path, number in numbers(value, skipped).items()
        }
    return {"": content} if isinstance(content, int | float) and not isinstance(content, bool) else {}
