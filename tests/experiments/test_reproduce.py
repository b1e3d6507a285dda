import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairstakes as fs
from fairstakes import experiments
from fairstakes.experiments.reproduce import reproduce
from fairstakes.experiments.setups import load_experiment

ROOT = Path(__file__).parents[2]
FILES = {"adult": "adult.data", "taiwan": "default_of_credit_card_clients.csv"}
PAGE = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def tables(real_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    files = [file for dataset, name in FILES.items() for file in reproduce(dataset, real_data / name, out)]
    return {file.stem: pd.read_csv(file) for file in files if file.suffix == ".csv"}


@pytest.fixture
def simulated_taiwan(tmp_path):
    random, size = np.random.default_rng(0), 600
    ranges = {"LIMIT_BAL": (1, 99), "SEX": (1, 3), "EDUCATION": (1, 5), "MARRIAGE": (1, 3), "AGE": (20, 40)}
    ranges |= {f"PAY_{month}": (-1, 3) for month in (0, 2, 3, 4, 5, 6)}
    ranges |= {f"{kind}_AMT{month}": (0, 99) for kind in ("BILL", "PAY") for month in range(1, 7)}
    frame = pd.DataFrame({name: random.integers(*ends, size) for name, ends in ranges.items()})
    frame["default payment next month"] = (frame["PAY_0"] + random.normal(size=size) > 1.5).astype(int)
    frame.to_csv(path := tmp_path / "simulated.csv", index_label="ID")
    return path


def test_it_writes_what_it_returns_from_the_downloaded_file(simulated_taiwan, tmp_path, monkeypatch):
    monkeypatch.setattr("fairstakes.experiments.reproduce.fetch", lambda dataset: simulated_taiwan)
    files = reproduce("taiwan", None, tmp_path / "out")
    assert sorted(files) == sorted((tmp_path / "out").iterdir())
    assert (tmp_path / "out/taiwan-figure-4.png").read_bytes().startswith(b"\x89PNG")
    assert "marriage" in (tmp_path / "out/taiwan-figure-8.svg").read_text(encoding="utf-8")
    table = pd.read_csv(tmp_path / "out/taiwan-figure-8.csv")
    assert table.groupby(["objective", "costs", "split"]).ngroups == 18
    assert (table[["A", "B", "C", "D", "fair_rule"]].min(axis=1) >= table["loss"] - 1e-9).all()
    assert (table["loss"] > 0).any()
    # The verdicts are worked out from the data, so other data does not get the paper's diagnostics.
    assert pd.read_csv(tmp_path / "out/taiwan-claims.csv")["reproduced"][0] == "no"


def test_the_first_group_is_the_one_that_the_paper_names_first(simulated_taiwan):
    game = load_experiment("taiwan", simulated_taiwan).game("education", "first doubled")
    costs = [(name, group.cost[0, 0]) for name, group in game.groups.items()]
    assert costs == [("university or more", 2), ("other", 1)]
    assert np.argwhere(game.contribution != np.eye(6)).tolist() == [[5, cause] for cause in range(5)]


def test_bad_input_writes_nothing(simulated_taiwan, tmp_path):
    with pytest.raises(fs.InputError, match="adult or taiwan"):
        reproduce("german", simulated_taiwan, tmp_path / "out")
    with pytest.raises(fs.DataError, match="no such file"):
        reproduce("adult", tmp_path / "absent", tmp_path / "out")
    with pytest.raises(fs.DataError, match=r"simulated\.csv"):
        reproduce("adult", simulated_taiwan, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_taiwan_example_gives_the_papers_diagnostics(real_data):
    study = fs.Study.load(Path(experiments.__file__).with_name("taiwan.toml"))
    found = fs.subspace_diagnostics(study.replace(data={"path": str(real_data / FILES["taiwan"])}).game())
    gaps = [found.overlap, found.frobenius_gap, found.spectral_gap]
    assert gaps == pytest.approx([0.93, 0.84, 0.59], abs=0.005)
    assert found.alignment == pytest.approx({"25 or under": 0.998, "over 25": 0.869}, abs=0.0005)


def test_the_docs_give_each_claims_verdict(tables):
    claims = pd.concat([tables["adult-claims"], tables["taiwan-claims"]])
    documented = re.findall(
        r"^\| ([^|]+) \| (yes|no) \((\d+)\) \| (yes|no) \((\d+)\) \|", PAGE, flags=re.MULTILINE
    )
    verdicts = claims.drop(columns=["evidence", "evidence, own mean"]).astype(str)
    assert documented == list(verdicts.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("table", "column"), [("prediction-error", "share_saved"), ("restriction", "share_kept")]
)
def test_the_docs_give_the_comparisons_on_adult(tables, table, column):
    for weights, shares in tables[f"adult-{table}"].groupby("weights")[column]:
        row = re.search(rf"\| {weights} \| {len(shares)} \|(.*)", PAGE)[1]
        documented = [float(cell) / 100 for cell in re.findall(r"[\d.]+", row)]
        assert documented == pytest.approx([shares.min(), shares.median(), shares.max()], abs=0.005)
