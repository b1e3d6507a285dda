import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from fairstakes.cli.commands import app
from fairstakes.study.study import Study
from tests.study.lenders import lender

INIT = "init loans.csv --outcome repaid --favourable yes --group sex"


def fairstakes(line):
    return CliRunner().invoke(app, line, catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lender().to_csv("loans.csv", index=False)
    return tmp_path


def test_from_a_table_to_decisions(folder):
    assert fairstakes(f"{INIT} --income income --loan 5000").exit_code == 0
    ran = fairstakes("run study.toml")
    assert (ran.exit_code, ran.stderr) == (0, "")
    assert "incentive gap" in ran.stdout
    assert len(ran.stdout.splitlines()) < 25
    assert json.loads(fairstakes("run study.toml --json").stdout) == json.loads(
        (folder / "out/results.json").read_bytes()
    )
    counts = json.loads(fairstakes("score out/rule.json loans.csv --json").stdout)
    decisions = pd.read_csv("decisions.csv").decision
    assert counts == {
        "approved": sum(decisions == "approve"),
        "refused": sum(decisions == "refuse"),
        "not_scored": 0,
        "cautions": [],
    }
    assert len(decisions) == 4000


def test_init_never_overwrites_a_study(folder):
    (folder / "study.toml").write_text("# mine")
    assert fairstakes(INIT).exit_code == 2
    assert (folder / "study.toml").read_text() == "# mine"


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("run absent.toml", "absent.toml"),
        ("run loans.csv", "not valid TOML"),
        ("run study.toml --data absent.csv", "absent.csv"),
        ("run study.toml --out loans.csv", "a file, not a folder"),
        ("score rule.json loans.csv --out decisions.xlsx", "written as CSV"),
        ("score absent.json loans.csv", "absent.json"),
        ("init loans.csv --outcome paid --favourable yes --group sex --out other.toml", "paid"),
        (f"{INIT} --decimal ';' --out other.toml", "decimal"),
    ],
)
def test_a_mistake_exits_with_2_and_one_message(line, named):
    fairstakes(INIT)
    result = fairstakes(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: ")
    assert named in result.stderr


def test_users_names_stay_text_in_the_terminal_and_in_every_csv(folder):
    names = {"female": "</script><b>x [red]y[/red]\x1b[2J", "male": "=1+1"}
    frame = lender().replace({"sex": names}).rename(columns={"savings": "=1+1"})
    frame.to_csv("loans.csv", index=False)
    fairstakes(INIT)
    said = fairstakes("run study.toml").stdout
    assert "</script><b>x [red]y[/red]" in said
    assert "\x1b" not in said
    fairstakes("score out/rule.json loans.csv")
    for path in ("out/frontier.csv", "decisions.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack().dropna()
        assert cells.str.contains("=1+1", regex=False).any()
        assert not cells.str.startswith("=").any()


def test_ctrl_c_stops_cleanly(monkeypatch, folder):
    fairstakes(INIT)

    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(Study, "run", interrupted)
    result = fairstakes("run study.toml")
    assert (result.exit_code, result.stderr.startswith("Stopped")) == (130, True)
    assert not (folder / "out").exists()


@pytest.mark.parametrize(
    ("program", "absent"),
    [
        (
            "from fairstakes.cli.commands import app; app(['--help'], standalone_mode=False)",
            ["numpy", "pydantic"],
        ),
        (
            "import fairstakes as fs\n"
            "game = fs.Game([1, 1], {'a': fs.Group(cost=2), 'b': fs.Group()})\n"
            "game.frontier().at(0.1).bounds, game.frontier('welfare', fs.SquaredL2()).rules([0.1])",
            ["sklearn", "pandas", "duckdb", "altair"],
        ),
        ("from fairstakes.cli.commands import app; app(['demo'], standalone_mode=False)", ["sklearn"]),
    ],
)
def test_each_door_loads_only_what_it_needs(program, absent):
    check = (
        f"{program}\nimport sys; sys.exit(str(set({absent}) & set(sys.modules)).replace('set()', '') or 0)"
    )
    finished = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_an_audit_needs_no_outcome_and_writes_no_rule(folder):
    (folder / "study.toml").write_text(
        '[data]\npath = "loans.csv"\n[groups]\nby = "sex"\n[features.savings]\n'
        '[scorecard]\nvalue = "credit_limit"\ncut_off = 7000\n'
    )
    rates = (lender().credit_limit > 7000).groupby(lender().sex).mean()
    audited = json.loads(fairstakes("audit study.toml --json").stdout)
    assert audited["today"]["approval_ratio"] == pytest.approx(rates.min() / rates.max())
    assert sorted(path.name for path in (folder / "out").iterdir()) == ["audit.html", "audit.json"]
    assert "outcome: is required" in fairstakes("run study.toml").stderr


def test_run_lists_the_held_out_rows(folder):
    fairstakes(INIT)
    rows = json.loads(fairstakes("run study.toml --held-out held.csv --json").stdout)["rows"]
    fairstakes("score out/rule.json loans.csv")
    assert pd.read_csv("decisions.csv").id.isin(pd.read_csv("held.csv").id).sum() == rows["held_out"] > 0
