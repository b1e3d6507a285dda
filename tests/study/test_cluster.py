"""Worker processes on loopback."""

import os
import signal
from functools import partial

import pytest
from typer.testing import CliRunner

from fairstakes.cli.commands import app
from fairstakes.study.intake import census
from tests.study.lenders import lender, numbers, study

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as connected:
        yield connected


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for part in range(3):
        frame = lender(2000, seed=part)
        frame.loc[::11, "savings"] = None
        frame.to_csv(folder / f"part-{part}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def of_parts(folder):
    return study(data={"path": folder / "part-*.csv"}, features={"savings": {"fill": "median"}})


def figures(results):
    return numbers(results.document.model_dump(), ["duality_gap"])


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(client, of_parts, folder, monkeypatch):
    expected = pytest.approx(figures(of_parts.run()), rel=1e-8, abs=1e-10)
    assert figures(of_parts.run(client=client)) == expected

    def dying_once(marker, read, *arguments):
        for rows in read(*arguments):
            if not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            yield rows

    with monkeypatch.context() as patch:
        patch.setattr(census, "Cluster", partial(_with_readers, partial(dying_once, folder / "killed")))
        assert figures(of_parts.run(client=client)) == expected
    assert (folder / "killed").exists()


def _with_readers(wrap, client, readers):
    from fairstakes.fitting.passes import Cluster

    return Cluster(client, [partial(wrap, reader) for reader in readers])


def test_the_command_takes_a_scheduler_and_reports_a_workers_error(client, of_parts, folder):
    (folder / "study.toml").write_text(of_parts.run().document.method.study, encoding="utf-8")
    arguments = ["run", str(folder / "study.toml"), "--out", str(folder / "out")]
    arguments += ["--scheduler", client.scheduler.address]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    broken = lender(2000).astype({"age": object})
    broken.loc[1500, "age"] = "old"
    broken.to_csv(folder / "broken.csv", index=False)
    result = CliRunner().invoke(app, [*arguments, "--data", str(folder / "broken.csv")])
    assert (result.exit_code, "old" in result.stderr) == (2, True)
