"""Times are for each refused person. fairstakes advises 100,000 of them through `rule.advise`, reading and
scoring included. A peer solves for a few, and only its solver is timed. optbinning gets the same features and
bins, and has a cost of its own, so only its time is compared. All rules and applicants are simulated.
"""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import milp

from benchmarks import optbinning_peer
from benchmarks.harness import Row, command, timed
from fairstakes.rule.advice.adviser import Adviser
from tests.production.by_hand import rule_of
from tests.rule.advice import cases

ROWS = 167_000
SCORECARDS = {"10 features of 8 bins": {"binned": 10}, "20 features of 16 bins": {"binned": 20, "bins": 16}}


def _saved(rule, levers, values):
    frame = pd.DataFrame(values | {"home": np.where(values["home"], "rent", "own")})
    features = rule.features | {"home": rule.features["home"].model_copy(update={"known": ["rent"]})}
    return rule_of(features, cut_off=rule.cut_off, levers=levers), frame


def _seconds_each(rule, levers, values):
    saved, frame = _saved(rule, levers, values)
    seconds, advice = timed(partial(saved.advise, frame))
    return seconds / advice.id.nunique()


def _against(oracle, rule, levers, values, people):
    """Our costs over the oracle's, for the first so many refused, and the oracle's seconds for each."""
    plans = Adviser(rule, levers).plans({name: column[: 10 * people] for name, column in values.items()})
    taken = [at for at, row in enumerate(plans.rows) if cases.in_range(levers, cases.person(values, row))][
        :people
    ]
    seconds, theirs = timed(
        lambda: np.array([oracle(rule, levers, cases.person(values, plans.rows[at])) for at in taken]),
        budget=0,
    )
    assert plans.found[taken][np.isfinite(theirs)].all()
    return (plans.costs.sum(axis=0)[taken] / theirs)[np.isfinite(theirs)], seconds / people


def _scorecard_rows(name, shape):
    rule, levers, values = case = cases.simulated(0, people=ROWS, **shape)
    task, ours = f"Scorecard, {name}", _seconds_each(*case)
    refused = np.flatnonzero(rule.scores(values) <= rule.cut_off)[:40]
    programs = [cases.integer_program(rule, levers, cases.person(values, row)) for row in refused]
    seconds, _ = timed(lambda: [milp(**program) for program in programs])
    worst = _against(cases.integer_cost, *case, 100)[0].max() - 1
    note = f"of 100 costs, the worst is {worst:.3%} above the peer's"
    yield Row(task, ours, "SciPy's `milp`", seconds / len(programs), 100, note, missed=bool(worst > 0.01))

    some = {name: np.nan_to_num(values[name][:5000], nan=-9) for name in levers}
    approved = rule.scores({name: column[:5000] for name, column in values.items()}) > rule.cut_off
    # A noisy outcome leaves both classes in every bin, as the peer needs.
    approved ^= np.random.default_rng(0).random(5000) < 0.1
    cuts = {name: rule.features[name].cuts for name in levers}
    columns = {name: column.tolist() for name, column in some.items()}
    seconds, peer = optbinning_peer.ask(
        optbinning_peer.counterfactuals, columns, approved.astype(int).tolist(), cuts, 3
    )
    yield Row(task, ours, peer, seconds, 100)


def _cause_rows():
    shape = {"binned": 8, "causes": 0.3}
    found = [
        _against(cases.integer_cost_with_causes, *cases.simulated(seed, **shape), 10) for seed in range(8)
    ]
    above = np.concatenate([ratios for ratios, _ in found]) - 1
    median, high, worst = np.quantile(above, [0.5, 0.95, 1])
    note = f"on 8 rules, {len(above)} costs are above a lower bound by a median {median:.1%}; "
    note += f"95% by under {high:.1%}; the worst by {worst:.0%}"
    ours, theirs = (
        _seconds_each(*cases.simulated(0, people=ROWS, **shape)),
        statistics.mean([seconds for _, seconds in found]),
    )
    yield Row(
        "Scorecard with causes, 8 features of 8 bins",
        ours,
        "HiGHS through CVXPY",
        theirs,
        100,
        note,
        missed=bool(median > 0.05),
    )

    case = cases.simulated(0, people=ROWS, linear=10, causes=0.3)
    ratios, theirs = _against(cases.convex_cost, *case, 100)
    worst = np.abs(ratios - 1).max()
    note = f"100 costs agree to {worst:.0e} of their size"
    yield Row(
        "Linear rule with causes, 10 features",
        _seconds_each(*case),
        "CVXPY",
        theirs,
        100,
        note,
        missed=bool(worst > 1e-3),
    )


def _step_row():
    shapes = [
        {"binned": binned, "linear": linear, "steps": True, "clips": True}
        for binned in (0, 2, 5)
        for linear in (2, 3)
    ]
    found = [
        _against(cases.listed_cost, *cases.simulated(seed, **shapes[seed % 6]), 15)[0] for seed in range(120)
    ]
    above = np.concatenate(found) - 1
    note = f"on 120 rules, {(above > 0.01).sum()} of {len(above):,} costs are over 1% above the least on a fine grid; "
    note += f"the worst by {above.max():.1%}"
    ours = _seconds_each(*cases.simulated(0, people=ROWS, **shapes[-1]))
    return Row(
        "Up to 5 binned and 3 linear terms, with steps and clips",
        ours,
        note=note,
        missed=bool(above.max() > 0.01),
    )


def _memory_row():
    saved, frame = _saved(*cases.simulated(0, people=500_000, binned=10))
    with tempfile.TemporaryDirectory() as name:
        folder, peaks = Path(name), []
        (folder / "rule.json").write_text(saved.model_dump_json())
        outputs = "--out", folder / "decisions.csv", "--advice", folder / "advice.csv"
        for parts in (1, 4):
            pd.concat([frame] * parts).to_parquet(folder / "new.parquet", row_group_size=100_000)
            seconds, peak = command(
                "fairstakes", "score", folder / "rule.json", folder / "new.parquet", *outputs
            )
            peaks.append(peak)
    note = (
        f"the whole run; peak memory {peaks[1]:,.0f} MB, against {peaks[0]:,.0f} MB for a quarter of the rows"
    )
    return Row("`score --advice`, 2,000,000 rows", seconds, note=note, missed=peaks[1] > 1.3 * peaks[0])


def run():
    for name, shape in SCORECARDS.items():
        yield from _scorecard_rows(name, shape)
    yield from _cause_rows()
    yield _step_row()
    yield _memory_row()
