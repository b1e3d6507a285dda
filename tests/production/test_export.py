import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from fairstakes.cli.commands import app
from fairstakes.rule.terms import Categorical
from tests.production.by_hand import rule_of, scorecard
from tests.production.test_scoring import saved
from tests.report.simulated import simulated

RESULTS = simulated(("savings", "used", "years", "age"), {"sex": ("=women", "men")})


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rule, arguments, results=None):
        saved(rule, tmp_path)
        if results:
            (tmp_path / "results.json").write_text(results, encoding="utf-8")
        return CliRunner().invoke(app, f"export rule.json {arguments}")

    return run


def rule_of_the_results(**changes):
    promise = scorecard().promise
    split = promise.splits[0].model_copy(update={"gap": RESULTS.recommended.gap})
    same = {
        "fingerprint": RESULTS.method.fingerprint,
        "promise": promise.model_copy(update={"splits": [split]}),
    }
    return scorecard(**same | changes)


def test_the_sql_file_is_the_query(export, tmp_path):
    assert export(scorecard(), "rule.sql --dialect postgres --table bank.loans --id ref").exit_code == 0
    written = (tmp_path / "rule.sql").read_text(encoding="utf-8")
    assert written == scorecard().to_sql("postgres", "bank.loans", id="ref") + "\n"
    assert 'FROM "bank"."loans"' in written


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rule.csv", "End the name with .sql or .xlsx"),
        ("rule.xlsx --dialect sqlite", "--dialect is for SQL"),
        ("rule.sql --dialect oracle", "Give one of duckdb"),
    ],
)
def test_a_mistake_is_named_and_an_earlier_file_stays(export, tmp_path, arguments, message):
    earlier = tmp_path / arguments.split()[0]
    earlier.write_text("earlier")
    result = export(scorecard(), arguments)
    assert (result.exit_code, earlier.read_text()) == (2, "earlier")
    assert message in result.stderr


def test_the_workbook_has_the_points_and_the_reports_figures(export):
    assert (
        "figures of the report"
        in export(rule_of_the_results(), "rule.xlsx", RESULTS.model_dump_json()).stdout
    )
    sheets = pd.read_excel("rule.xlsx", sheet_name=None)
    pd.testing.assert_frame_equal(sheets["Points"], scorecard().to_frame(), check_dtype=False)
    assert sheets["Rule"].set_index("fact").value["approves a score above"] == 595
    assert sheets["Verdict"].text[0] == RESULTS.verdict[0]
    rates = sheets["Groups"].set_index(["rule", "group"]).approval_rate
    assert [rates["today", "=women"], rates["chosen", "=women"]] == pytest.approx([0.6, 0.65])
    assert sheets["Frontier"].chosen.tolist() == [False, False, True, False, False]


@pytest.mark.parametrize(
    ("rule", "results"),
    [
        (rule_of_the_results(fingerprint="other rows"), RESULTS.model_dump_json()),
        (rule_of_the_results(promise=scorecard().promise), RESULTS.model_dump_json()),
        (rule_of_the_results(), '{"format": 1}'),
        (rule_of_the_results(), None),
    ],
    ids=["other rows", "another rule on the same rows", "old results", "no results"],
)
def test_only_the_same_runs_results_go_into_the_workbook(export, rule, results):
    assert "the rule's promise" in export(rule, "rule.xlsx", results).stdout
    sheets = pd.read_excel("rule.xlsx", sheet_name=None)
    assert list(sheets) == ["Points", "Rule", "Features", "Inputs", "Promise"]
    assert sheets["Promise"].approval_ratio.tolist() == [0.9]


def test_names_and_labels_stay_text_in_the_workbook(export):
    labels = ["=1+1", "{=1+1}", "007", "mailto:someone", "-5"]
    export(rule_of({"=A1": Categorical(value="x", labels=labels, points=[1, 2, 3, 4, 5])}), "rule.xlsx")
    book = openpyxl.load_workbook("rule.xlsx")
    assert [cell.value for cell in book["Points"]["B"][2:7]] == labels
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
