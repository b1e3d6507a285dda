"""Each rule is saved by a study of the simulated lender, split by sex and by age, and each later table has the
groups and the outcome, so every check is made. A like sample is a fresh draw from the same simulation. The time
is the mean for one table. optbinning gets the rule's own bins, and both sides get the features alone.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet

import fairstakes as fs
from benchmarks import optbinning_peer
from benchmarks.harness import Row, command, timed
from fairstakes.study.demo import simulated_lender

FEATURES = ["age", "education", "years_employed", "savings", "on_time_share"]
FAULTS = {
    "`on_time_share` up half a standard deviation": lambda rows: {
        "on_time_share": rows.on_time_share + rows.on_time_share.std() / 2
    },
    "`years_employed` blank": lambda rows: {"years_employed": np.nan},
    "`savings` in thousands": lambda rows: {"savings": rows.savings / 1000},
    "`savings` in cents": lambda rows: {"savings": rows.savings * 100},
}


def _rules(count):
    """Linear rules and scorecards, from studies of 2,000 and of 20,000 rows."""
    for seed in range(count):
        study = {
            "outcome": {"value": "repaid", "favourable": "yes"},
            "groups": [{"by": "sex"}, {"by": "age >= 40"}],
            "rule": {"form": ("linear", "scorecard")[seed % 2]},
            "features": {name: {} for name in FEATURES} | {"age": {"cost": "fixed"}},
            "fairness": {"max_drop": 0.01},
        }
        yield fs.Study(study).run(simulated_lender((2000, 20_000)[seed // 2 % 2], seed)).saved_rule


def _alerting(rules, rows, tables, change=lambda rows: {}):
    """How many of the tables raise an alert, and the mean time."""
    alerted = seconds = 0
    for at in range(tables):
        frame = simulated_lender(rows, 1000 + at).to_pandas()
        frame, start = frame.assign(**change(frame)), time.perf_counter()
        alerted += bool(rules[at % len(rules)].monitor(frame).alerts)
        seconds += time.perf_counter() - start
    return alerted, seconds / tables


def _like_samples(rules, rows, tables):
    alerted, seconds = _alerting(rules, rows, tables)
    note = f"{alerted} of {tables} alert, under {len(rules)} rules; at most 5% may"
    return Row(f"Like samples of {rows:,} rows", seconds, note=note, missed=alerted > 0.05 * tables)


def _faults(rules):
    for name, change in FAULTS.items():
        alerted, seconds = _alerting(rules, 500, len(rules), change)
        yield Row(
            f"500 rows, {name}", seconds, note=f"{alerted} of {len(rules)} alert", missed=alerted < len(rules)
        )


def _against_optbinning():
    study, later = simulated_lender(20_000, 0).to_pandas(), simulated_lender(500_000, 1).to_pandas()[FEATURES]
    later["savings"] *= 1.3
    settings = {
        "data": {"holdout": 0},
        "outcome": {"value": "repaid", "favourable": "yes"},
        "groups": {"by": "sex"},
        "features": {name: {} for name in FEATURES},
        "fairness": {"max_drop": 0.01},
    }
    rule = fs.Study(settings).run(study).saved_rule
    ours, found = timed(lambda: rule.monitor(later))
    # The peer puts a value on a cut in the bin above it.
    cuts = {name: [cut + 1e-6 for cut in saved.cuts] for name, saved in rule.profile.features.items()}
    tables = study[FEATURES].to_dict("list"), later.to_dict("list")
    (theirs, indexes), peer = optbinning_peer.ask(optbinning_peer.stability, *tables, cuts)
    own = found.to_frame().query("check == 'stability'").set_index("subject").now
    worst = max(abs(own[name] - index) for name, index in indexes.items())
    note = f"indexes from {min(indexes.values()):.4f} to {max(indexes.values()):.4f} agree to {worst:.0e}"
    return Row(
        "Stability of 5 features, 500,000 rows", ours, peer, theirs, 0.5, note, missed=bool(worst > 1e-9)
    )


def _memory_row(rule):
    with tempfile.TemporaryDirectory() as name:
        folder, peaks = Path(name), []
        (folder / "rule.json").write_text(rule.model_dump_json())
        for rows in (500_000, 2_000_000):
            pyarrow.parquet.write_table(
                simulated_lender(rows, 1), folder / "next.parquet", row_group_size=100_000
            )
            seconds, peak = command(
                "fairstakes", "monitor", folder / "rule.json", folder / "next.parquet", "--out", folder
            )
            peaks.append(peak)
    note = f"peak memory {peaks[1]:,.0f} MB, against {peaks[0]:,.0f} MB for a quarter of the rows"
    return Row("`monitor`, 2,000,000 rows", seconds, note=note, missed=peaks[1] > 1.3 * peaks[0])


def run():
    rules = list(_rules(20))
    yield _like_samples(rules, 500, 200)
    yield _like_samples(rules, 500_000, 20)
    yield from _faults(rules)
    yield _against_optbinning()
    yield _memory_row(rules[0])
