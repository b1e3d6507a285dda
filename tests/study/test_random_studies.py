"""Awkward tables under random settings: a whole result whose parts agree, or a named error."""

import os
import re
from functools import partial

import numpy as np
import pytest

import fairstakes as fs
from fairstakes.intake import encoding, first_pass
from tests.intake.small_samples import small_sample
from tests.study.random_studies import Draw

CASES = 15 * int(os.environ.get("FAIRSTAKES_SWEEP", "1"))
# Seeds that once failed.
HARD = (0, 40, 75, 144, 820, 1683, 3467)
# What a small or degenerate table can rightly be refused for.
NAMED_CAUSES = (
    "unconstrained rule is zero",
    "Every feature is constant",
    "at least two groups",
    "no group is called",
    "too small to compare",
    r"fits \[.*Name one of them",
    "gives everyone the same score",
    "today's rule approves (everyone|nobody)",
    "fairness.pick is 1",
    "ranks no better than chance",
    "makes none at this approval rate",
    "cycles among tied constraints",
    "most of the weight",
    "Too few people have the",
    "outcome.favourable: no row",
    "few distinct values",
    "fitted row has a favourable outcome",
    "blank or a code in every fitted row",
)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize("seed", sorted({*range(CASES), *HARD}))
def test_a_random_study_saves_and_scores_as_it_counted(seed, tmp_path, monkeypatch):
    draw = Draw(seed)
    if seed % 3 == 2:
        # As for a large table: several batches, and a sample that holds only some of the rows.
        monkeypatch.setattr(first_pass, "Sample", partial(small_sample, 250))
        monkeypatch.setattr(encoding, "batch_size", lambda _: 199)
    study = fs.Study(draw.settings)
    try:
        results = study.audit(draw.frame) if draw.audit else study.run(draw.frame)
    except fs.FairstakesError as error:
        if not re.search("|".join(NAMED_CAUSES), str(error)):
            raise
        return
    page, *others = results.save(tmp_path)
    assert results.document.title in page.read_text(encoding="utf-8")
    assert not re.search(r"\b(nan|inf|None)\b", repr(results))
    assert type(results.document).model_validate_json(others[0].read_bytes()) == results.document
    # Today's own decisions need not follow from its score.
    overridden = "decision" in draw.settings.get("scorecard", {})
    rules = [results.today] * bool(results.today and not overridden)
    if not draw.audit:
        assert fs.load_rule(others[-1]) == results.saved_rule
        rules += [
            results.unconstrained,
            *[results.chosen] * (not (overridden and results.document.search.kept)),
        ]
        check_the_choice(draw, results)
    for rule in rules:
        check_the_count(draw, results, rule)


def check_the_choice(draw, results):
    document, frontier = results.document, results.frontier
    assert len(results.chosen.to_frame()) >= 2
    if "pick" not in draw.settings["fairness"]:
        assert not {harm.protection for harm in document.recommended.harms} & set(document.search.protect)
    for name, term in results.saved_rule.features.items():
        sign = {"+": 1, "-": -1}.get(draw.settings["features"].get(name, {}).get("sign"), 0)
        if sign and not document.search.kept:
            assert (
                sign * (np.diff(term.points) if term.kind == "binned" else np.array(term.slope)) >= -1e-9
            ).all()
    if draw.paper and document.target.met and document.target.tolerance is not None:
        gap = results.game.discrepancy(results.chosen.rule, frontier.discrepancy)
        assert gap <= document.target.tolerance + 1e-8 * max(frontier.max_tolerance, 1)


def check_the_count(draw, results, rule):
    """The saved rule approves, in each group of the first split, the share that the results give."""
    frame, data, split = draw.frame, draw.settings["data"], results.document.splits[0]
    decisions = rule.score(frame).decision.to_numpy()
    weights = frame[data.get("weight") or data.get("count") or "w"] ** bool({"weight", "count"} & {*data})
    counted = weights > 0
    for name, feature in draw.settings["features"].items():
        if draw.form == "linear" and "fill" not in feature:
            counted &= frame[name].notna()
    if (weights if "count" in data else weights > 0)[counted].sum() != results.rows.used:
        assert "too few fitted people share their groups" in [each.reason for each in results.rows.left_out]
        return
    assert set(decisions[counted]) <= {"approve", "refuse"}
    if split.counted_on == "held-out":
        if "count" in data:
            return
        counted &= (frame.person if "id" in data else frame.index + 1).astype(str).isin(results.held_out)
    share = np.average(decisions[counted] == "approve", weights=weights[counted])
    assert share == pytest.approx(rule.figures.approval_rate, abs=1e-9)
