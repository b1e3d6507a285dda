"""What the terminal says."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from fairstakes.cli.commands import app
from fairstakes.cli.terminal import show_verdict
from fairstakes.rule.inputs import Input
from fairstakes.rule.terms import Linear
from tests.production.by_hand import rule_of
from tests.production.test_scoring import saved
from tests.report.simulated import simulated


@pytest.mark.parametrize("first", [500, 5])
def test_score_says_first_when_no_row_can_be_scored(tmp_path, monkeypatch, first):
    monkeypatch.chdir(tmp_path)
    saved(rule_of({"x": Linear(value="x", slope=1, seen=Input(lowest=0, highest=10))}), tmp_path)
    pd.DataFrame({"x": [first, 600], "y": 1}).to_csv("new.csv", index=False)
    result = CliRunner().invoke(app, "score rule.json new.csv")
    assert result.exit_code == 0
    assert result.output.startswith("None of the 2 rows could be scored") == (first == 500)
    assert "outside the range" in pd.read_csv("decisions.csv").problem[1]


def test_a_gap_within_chance_is_starred(capsys):
    show_verdict(simulated(splits__1__incentive_gap_clear=False))
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "Incentive gap by sex 20.0% 12.5%" in lines
    assert "Incentive gap by race * 20.0% * 12.5%" in lines
    assert any(line.startswith("* Within chance means") for line in lines)
