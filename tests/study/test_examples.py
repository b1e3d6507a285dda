from pathlib import Path

import pytest

import fairstakes as fs

ROOT = Path(__file__).parents[2]
ADULT, TAIWAN = "src/fairstakes/experiments/adult.toml", "src/fairstakes/experiments/taiwan.toml"


@pytest.mark.parametrize(
    ("name", "file", "read", "used"),
    [
        (ADULT, "adult.data", 32_561, 32_561 - 2_399),
        (TAIWAN, "default_of_credit_card_clients.csv", 30_000, 30_000),
        (TAIWAN, "default_of_credit_card_clients.xlsx", 30_000, 30_000),
        ("examples/hmda.toml", "hmda_2024_one_lender.csv", 1_442, 1_205),
    ],
)
def test_each_example_runs_on_its_raw_file(name, file, read, used, real_data, tmp_path):
    study = fs.Study.load(ROOT / name)
    results = study.replace(data={"path": real_data.absolute() / file}).run()
    assert (results.rows.read, results.rows.used) == (read, used)
    assert results.document.frontier[0].performance > 0.65
    assert results.save(tmp_path)[0].stat().st_size < 3_000_000
