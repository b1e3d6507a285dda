import pytest
from sklearn.metrics import roc_auc_score

import fairstakes as fs
from fairstakes.study.demo import CAUSES, simulated_lender, write_demo


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fs.Study.load(write_demo(tmp_path_factory.mktemp("demo")))


@pytest.fixture(scope="module")
def results(study):
    return study.run()


def test_the_chosen_card_is_clearly_fairer_to_new_applicants(results):
    frame = simulated_lender(40_000, seed=1).to_pandas()

    def figures(rule):
        scored = rule.score(frame)
        rates = [
            (scored["decision"] == "approve").groupby(frame[split]).mean() for split in ("sex", "ethnicity")
        ]
        return *(rate.min() / rate.max() for rate in rates), roc_auc_score(
            frame["repaid"] == "yes", scored["score"]
        )

    (sex_today, ethnicity_today, auc_today), (sex, ethnicity, auc) = (
        figures(results.today),
        figures(results.chosen),
    )
    assert ethnicity_today < 0.77 < 0.81 < ethnicity
    assert sex > sex_today + 0.03
    assert auc > auc_today
    assert results.chosen.target_met
    assert results.chosen.gap < 0.6 * results.today.gap


def test_no_group_is_harmed(results):
    groups = results.chosen.to_frame()
    assert (groups["distance"] < groups["baseline_distance"]).all()
    least = groups.groupby("split")[["worthwhile_effort", "baseline_worthwhile_effort"]].min()
    assert (least["worthwhile_effort"] >= least["baseline_worthwhile_effort"] - 1e-3).all()


def test_a_scorecard_predicts_this_lender_better_than_a_line(study, results):
    linear = fs.Study(
        study.settings.model_dump(
            exclude_unset=True, exclude={"scorecard": True, "rule": True, "features": {"__all__": {"shape"}}}
        )
    )
    assert (
        results.unconstrained.performance > linear.run(simulated_lender()).unconstrained.performance + 0.005
    )


def test_a_study_recovers_the_planted_graph():
    features = {name: {"caused_by": list(CAUSES.get(name, ()))} for name in ("age", *CAUSES)}
    features["utilisation"]["value"] = "balance / credit_limit"
    tables = {
        "outcome": {"value": "repaid", "favourable": "yes"},
        "groups": {"by": "sex"},
        "features": features,
    }
    causes = fs.Study(tables).run(simulated_lender()).document.causes
    planted = {(cause, effect): weight for effect, given in CAUSES.items() for cause, weight in given.items()}
    assert {(edge.cause, edge.effect): edge.weight for edge in causes} == pytest.approx(planted, abs=0.025)


def test_an_edited_demo_study_is_kept(tmp_path):
    path = write_demo(tmp_path)
    assert write_demo(tmp_path) == path
    path.write_text("# mine")
    with pytest.raises(fs.InputError, match="has been edited"):
        write_demo(tmp_path)
    assert path.read_text() == "# mine"
