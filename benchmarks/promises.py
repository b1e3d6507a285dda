"""What rules chosen on a sample do in the population. `python -m benchmarks.promises [samples]` prints the tables.

Each rule is taken as it would ship, and judged by `benchmarks.oracle`, which sees only its scores.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import fairstakes as fs
from benchmarks import populations
from benchmarks.harness import real_data
from benchmarks.populations import Population

# A harm is a fall in an approval ratio, a fall in the worse-off group's effort or a rise in a distance, past these.
RATIO, EFFORT, DISTANCE = 0.02, 0.04, 0.07


def outcomes(population: Population, study: fs.Study, rows: int, samples: int) -> Iterator[tuple]:
    """For each sample: its results, and the scores and true figures of its baseline and of its chosen rule."""
    rate, privileged = (
        population.table.good.mean(),
        population.privileged if study.settings.fairness.privileged else None,
    )
    for seed in range(samples):
        results = study.run(population.sample(rows, seed))
        scores = [
            population.scores(rule) for rule in (results.today or results.unconstrained, results.chosen)
        ]
        yield results, scores, [population.oracle.judge(own, rate, privileged) for own in scores]


def harms(before: dict, after: dict) -> np.ndarray:
    """Whether approvals, effort and distance are harmed in any split."""
    return np.any(
        [
            (
                now.approval_ratio < was.approval_ratio - RATIO,
                now.least_effort < (1 - EFFORT) * was.least_effort,
                (now.distances > (1 + DISTANCE) * was.distances).any(),
            )
            for was, now in zip(before.values(), after.values(), strict=True)
        ],
        axis=0,
    )


def default_row(population: Population, study: fs.Study, rows: int, samples: int) -> str:
    """Medians, with the gap and the ratio by split."""
    harmed, within, figures = [], [], []
    for results, scores, (before, after) in outcomes(population, study, rows, samples):
        aucs = [population.oracle.auc(own) for own in scores]
        harmed.append(harms(before, after))
        within += [aucs[0] - aucs[1] <= 0.01] * results.chosen.target_met
        kept = [after[name].gaps["l1"] / before[name].gaps["l1"] for name in before]
        figures.append(
            [*aucs, *kept, *(after[name].approval_ratio - before[name].approval_ratio for name in before)]
        )
    aucs, kept, rises = np.split(np.median(figures, axis=0), [2, 2 + len(population.splits)])
    cells = (
        population.title,
        study.settings.rule.form
        + ", the paper's objective" * (study.settings.fairness.objective != "likelihood"),
        f"{rows:,}",
        f"{1 - np.any(harmed, axis=1).mean():.0%}",
        f"{np.mean(within):.0%}",
        f"{aucs[0]:.3f} → {aucs[1]:.3f}",
        ", ".join(f"{each:.0%}" for each in kept),
        ", ".join(f"{each:+.3f}" for each in rises),
    )
    return f"| {' | '.join(cells)} |"


def claims(population: Population, study: fs.Study, rows: int, samples: int) -> tuple[int, int]:
    """How many samples claim the study's target, and how many of those claims are true."""
    fairness, claimed, true = study.settings.fairness, 0, 0
    for results, _, (before, after) in outcomes(population, study, rows, samples):
        strength = results.saved_rule.promise.strength ** (1 if fairness.discrepancy == "l1" else 2)
        holds = True
        for was, now in zip(before.values(), after.values(), strict=True):
            gap = now.gaps[fairness.discrepancy]
            holds &= (
                fairness.reduce_by is None or gap <= (1 - fairness.reduce_by) * was.gaps[fairness.discrepancy]
            )
            holds &= fairness.tolerance is None or gap * strength <= fairness.tolerance
            holds &= now.approval_ratio >= (fairness.approval_ratio or 0)
        claimed += results.chosen.target_met
        true += results.chosen.target_met and holds
    return claimed, true


def claim_row(population: Population, form: str, rows: int, samples: int, **target) -> str:
    study = population.study(form, **target)
    claimed, true = claims(population, study, rows, samples)
    plain, plain_true = claims(population, study.replace(fairness={"confidence": False}), rows, samples // 4)
    asked = ", ".join(f"`{key} = {value}`" for key, value in target.items() if key != "privileged")
    shares = (
        f"{part / whole:.0%}" if whole else "–"
        for part, whole in ((claimed, samples), (true, claimed), (plain_true, plain))
    )
    return f"| {' | '.join([population.title, form, f'{rows:,}', asked, *shares])} |"


def changed_on_shuffled_groups(population: Population, form: str, rows: int, samples: int) -> float:
    study, changed = population.study(form), 0
    for seed in range(samples):
        sample, rng = population.sample(rows, seed), np.random.default_rng([seed, 1])
        for name in population.splits:
            sample[name] = rng.permutation(sample[name].to_numpy()[:: population.rows_each]).repeat(
                population.rows_each
            )
        changed += not study.run(sample).document.search.kept
    return changed / samples


def with_trees(population: Population) -> tuple[Population, fs.Study]:
    """Two thirds of the population, scored by boosted trees that were trained on the other third."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    trained, names = np.arange(len(population.table)) % 3 == 0, list(population.features)
    trees = HistGradientBoostingClassifier(random_state=0).fit(
        population.table[trained][names], population.table.good[trained]
    )
    rest = population.table[~trained]
    scored = replace(
        population,
        name=f"{population.name} with trees",
        table=rest.assign(today=trees.decision_function(rest[names])),
    )
    return scored, scored.study().replace(rule={"form": "adjusted"}, scorecard={"value": "today"})


def print_defaults(samples: int) -> None:
    real = [populations.adult(), populations.taiwan()] if real_data("adult.data") else []
    print("| Population | Form | Rows | No harm | Within `max_drop` | AUC | Gap kept | Approval ratio |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for population in (*real, populations.simulated()):
        for form, rows in (("linear", 20_000), ("scorecard", 20_000), ("scorecard", 2_000)):
            print(default_row(population, population.study(form), rows, samples), flush=True)
    by_sex = [replace(adult, splits=["sex"]) for adult in real[:1]]
    for population in by_sex:
        for study in (
            population.study(objective="accuracy"),
            population.study(),
            population.study("scorecard"),
        ):
            print(default_row(population, study, 20_000, samples), flush=True)
    for population in by_sex + real:
        print(default_row(*with_trees(population), 20_000, samples), flush=True)


def print_claims(samples: int) -> None:
    both = populations.simulated()
    by_sex, by_race = (replace(both, splits=[name]) for name in both.splits)
    cases = [
        (by_sex, "linear", 5_000, {"reduce_by": 0.3}),
        (by_sex, "linear", 5_000, {"tolerance": 0.13}),
        (by_sex, "linear", 5_000, {"reduce_by": 0.3, "objective": "accuracy"}),
        (by_sex, "linear", 5_000, {"reduce_by": 0.4, "discrepancy": "squared_l2"}),
        (by_sex, "linear", 5_000, {"reduce_by": 0.4, "discrepancy": "asymmetric", "privileged": "male"}),
        (both, "linear", 20_000, {"approval_ratio": 0.85}),
        (populations.simulated(groups=6), "linear", 20_000, {"tolerance": 0.1}),
        (replace(populations.simulated(tail=1.5), splits=["sex"]), "linear", 5_000, {"tolerance": 0.3}),
        (replace(populations.simulated(rows_each=10), splits=["sex"]), "linear", 50_000, {"reduce_by": 0.3}),
        (by_race, "scorecard", 2_000, {"tolerance": 0.25}),
        (by_sex, "scorecard", 2_000, {"approval_ratio": 0.87}),
        (by_race, "scorecard", 20_000, {"tolerance": 0.1}),
        (by_race, "scorecard", 20_000, {"reduce_by": 0.4}),
        (both, "scorecard", 20_000, {"approval_ratio": 0.9}),
    ]
    if real_data("adult.data"):
        adult = replace(populations.adult(), splits=["sex"])
        cases += [(adult, "scorecard", rows, {"approval_ratio": 0.55}) for rows in (2_000, 20_000)]
        cases += [(adult, "scorecard", 20_000, {"reduce_by": 0.25})]
    print(
        "| Population | Form | Rows | Target | Claimed | Claims true | True at face value |"
        "\n|---|---|--:|---|--:|--:|--:|"
    )
    for population, form, rows, target in cases:
        print(claim_row(population, form, rows, samples, **target), flush=True)


def print_false_alarms(samples: int) -> None:
    four = populations.simulated(groups=6)
    four = replace(
        four,
        name="Simulated",
        table=four.table.assign(older=four.table.age > 1),
        splits=["sex", "race", "region", "older"],
    )
    cases = [replace(four, splits=["sex"]), four, populations.simulated(rows_each=10)]
    print("| Population, groups shuffled | Splits | Rule changed |\n|---|--:|--:|")
    for population in cases + ([populations.adult()] if real_data("adult.data") else []):
        share = changed_on_shuffled_groups(population, "linear", 10_000, 4 * samples)
        print(f"| {population.name} | {len(population.splits)} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    tables = {"defaults": print_defaults, "claims": print_claims, "shuffled": print_false_alarms}
    for name in sys.argv[2:] or tables:
        tables[name](int(sys.argv[1]) if sys.argv[1:] else 60)
        print()
