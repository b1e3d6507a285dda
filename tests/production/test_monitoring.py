import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from typer.testing import CliRunner

from fairstakes.cli.commands import app
from fairstakes.errors import DataError, InputError
from fairstakes.production.deciding import decide_batch
from fairstakes.production.monitoring import counting
from fairstakes.production.profile import Profile
from fairstakes.production.saved import load_rule
from fairstakes.production.scoring import numbered_batches, open_applicants
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Linear
from fairstakes.table.request import Field
from tests.production.by_hand import applicants, linear, rule_of, scorecard


def profiled(rule, frame):
    ((_, batch, _),) = numbered_batches(rule, open_applicants(rule, frame))
    profile = Profile.of(rule, decide_batch(rule, batch).values, np.ones(len(frame)), len(frame))
    study = {
        "data": {"id": "applicant"},
        "groups": {"by": "sex"},
        "features": {name: {} for name in rule.features},
    }
    return rule.model_copy(update={"profile": profile, "study": study})


@pytest.fixture(scope="module", params=[scorecard, linear])
def rule(request):
    return profiled(request.param(), applicants(3000, seed=99))


@pytest.fixture(scope="module")
def card():
    return profiled(scorecard(), applicants(3000, seed=99))


def alerts(found):
    return {(check.check, check.subject) for check in found.record.checks if check.alert}


def figure(found, kind, subject=None):
    return next(check.now for check in found.record.checks if (check.check, check.subject) == (kind, subject))


def test_the_index_is_the_symmetric_divergence_on_the_saved_bins(rule):
    later = applicants(2000).assign(age=lambda rows: rows.age + 6)
    found = rule.monitor(later)
    for saved, values, index in [
        (rule.profile.features["age"], later.age, figure(found, "stability", "age")),
        (rule.profile.score, rule.score(later).score, found.score_psi),
    ]:
        counts = pd.cut(values, [-np.inf, *saved.cuts, np.inf]).value_counts(sort=False)
        assert index == pytest.approx(entropy(counts, saved.shares[:-1]) + entropy(saved.shares[:-1], counts))


def test_like_samples_seldom_alert_even_with_thresholds_of_zero():
    zero = {"max_psi": 0, "max_blank_rise": 0, "max_share_rise": 0}
    studies = (profiled(linear(), applicants(400, seed=100 + seed)) for seed in range(20))
    assert (
        sum(bool(rule.monitor(applicants(500, seed), **zero).alerts) for seed, rule in enumerate(studies))
        <= 1
    )


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, set()),
        ({"age": lambda rows: rows.age + 12}, {("stability", "age")}),
        ({"income": np.nan}, {("blanks", "income")}),
        ({"age": np.nan}, {("blanks", "age"), ("not scored", None)}),
        ({"income": lambda rows: rows.income / 1000}, {("stability", "income")}),
        ({"balance": lambda rows: rows.balance * 100}, {("stability", "used"), ("not scored", None)}),
        ({"home": lambda rows: rows.home.replace("rented", "tenant")}, {("unseen labels", "home")}),
    ],
)
def test_a_fault_alerts_under_its_own_name(rule, change, expected):
    found = alerts(rule.monitor(applicants(500).assign(**change)))
    assert expected <= found
    assert {subject for _, subject in found} - {None} == {subject for _, subject in expected} - {None}
    assert bool(found) == bool(expected)


def test_a_changed_unit_shows_in_a_column_that_is_mostly_zero():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.lognormal(8, size=6000) * (rng.random(6000) < 0.08)})
    rule = profiled(rule_of({"x": Linear(value="x", slope=1.0)}), frame[:5000])
    assert not rule.monitor(frame[5000:]).alerts
    assert ("stability", "x") in alerts(rule.monitor(frame[5000:] / 1000))


def test_blanks_that_the_study_left_out_are_expected(card):
    later = applicants(2000).assign(age=lambda rows: rows.age.mask(rows.index % 5 == 0))
    assert alerts(card.monitor(later)) == {("blanks", "age"), ("not scored", None)}
    used_to_them = card.model_copy(update={"profile": card.profile.model_copy(update={"unscored": 0.2})})
    assert not used_to_them.monitor(later).alerts


def test_a_code_that_the_study_hardly_saw_is_noticed():
    rule = profiled(scorecard(), applicants(3000).query("bureau != -9"))
    (alert,) = rule.monitor(applicants(2000, seed=1)).alerts
    assert "a value of bureau that fewer than ten people had in the study, one of “-9”" in alert


def test_thresholds_are_settings(card):
    later = applicants(2000).assign(age=lambda rows: rows.age + 12)
    assert card.monitor(later).alerts
    assert not card.monitor(later, max_psi=5).alerts
    with pytest.raises(InputError, match="Write max_psi"):
        card.monitor(later, max_pis=1)


@pytest.mark.parametrize("ids", [[f"B{number}" for number in range(9)], ["B1", "B2"] * 20])
def test_nothing_describes_under_ten_people(card, ids, tmp_path):
    few = applicants(len(ids)).assign(applicant=ids, home="houseboat", income=np.nan)
    found = card.monitor(pd.concat([applicants(60).dropna(subset="income"), few]), false_alarms=0.5)
    assert [
        figure(found, *which) for which in [("unseen labels", "home"), ("blanks", "income"), ("not scored",)]
    ] == [None] * 3
    assert not any("houseboat" in path.read_text(encoding="utf-8") for path in found.save(tmp_path))
    assert found.record.feature_bins["income"][-1].now is None
    assert sum(shares.now or 0 for shares in found.record.feature_bins["income"]) == pytest.approx(1)
    with pytest.raises(DataError, match="fewer than ten people"):
        card.monitor(few)


def test_counts_and_weights_equal_repeated_rows(card):
    frame = applicants(300).drop(columns="applicant").assign(n=np.arange(300) % 4)
    repeated = card.monitor(frame.loc[frame.index.repeat(frame.n)]).to_frame()
    counted, weighted = (
        card.model_copy(update={"study": card.study | {"data": {key: "n"}}}).monitor(frame).to_frame()
        for key in ("count", "weight")
    )
    pd.testing.assert_frame_equal(counted, repeated)
    assert weighted.now[1] == pytest.approx(repeated.now[1])


def test_many_ids_are_counted_from_a_sketch_across_batches(card, monkeypatch):
    monkeypatch.setattr(counting, "_SKETCH", 256)
    frame, totals = (
        applicants(8000).assign(applicant=np.arange(8000) % 2000),
        counting.Totals(card, card.profile),
    )
    for batch in (
        open_applicants(card, frame, {counting.ID: Field("applicant", "text", "id")}).parts[0].batches(1500)
    ):
        totals.add(batch, decide_batch(card, batch))
    assert totals.people == pytest.approx(2000, rel=0.15)
    assert totals.blanks["income"][True].weight == frame.income.isna().sum()


def test_a_format_1_rule_says_to_run_the_study_again():
    with pytest.raises(InputError, match="Run the study again"):
        load_rule(Path(__file__).parents[1] / "stored/format-1/rule.json").monitor(applicants())


def test_the_command_writes_a_page_and_json_and_exits_with_3_on_an_alert(card, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rule.json").write_text(card.model_dump_json())

    def run(frame, *options):
        frame.to_csv("next.csv", index=False)
        return CliRunner().invoke(app, ["monitor", "rule.json", "next.csv", *options])

    calm = run(applicants())
    assert (calm.exit_code, calm.stdout.splitlines()[0]) == (0, "No alerts in 400 rows.")
    alarmed = run(applicants().assign(home="<script>x</script>"), "--json", "--out", "q2")
    assert alarmed.exit_code == 3
    assert json.loads(alarmed.stdout) == json.loads(Path("q2/monitor.json").read_bytes())
    page = Path("q2/monitor.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;x" in page
    assert "<script" not in page
    assert run(applicants(), "--threshold", "max_psi=0", "--threshold", "false_alarms=lots").exit_code == 2


def test_a_cell_out_of_range_is_not_called_blank():
    frame = applicants(2000).assign(chance=np.linspace(0.1, 0.9, 2000))
    term = Linear(value="ln(chance / (1 - chance))", slope=1, types={"chance": "number"})
    rule = profiled(rule_of({"odds": term}, inputs={"chance": Input(lowest=0, highest=1)}), frame)
    in_percent = rule.monitor(frame.assign(chance=100 * frame.chance))
    assert alerts(in_percent) == {("not scored", None)}
    assert "chance is outside the range" in in_percent.alerts[0]
    assert ("blanks", "odds") in alerts(
        rule.monitor(frame.assign(chance=frame.chance.mask(frame.index < 900)))
    )
