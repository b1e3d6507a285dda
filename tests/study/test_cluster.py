"""Worker processes on loopback."""

import os
import signal
import threading
from functools import partial

import pytest
from typer.testing import CliRunner

import fairstakes as fs
from fairstakes.cli.commands import app
from fairstakes.estimate import cluster
from fairstakes.intake import first_pass
from tests.study.lenders import TWO_SPLITS, assert_same, lender, study, unequal_lender

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as workers,
        distributed.Client(workers) as connected,
    ):
        yield connected


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for part in range(3):
        frame = unequal_lender(2000, seed=part)
        frame.loc[::11, "savings"] = None
        frame.to_csv(folder / f"part-{part}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def of_parts(folder):
    return study(data={"path": folder / "part-*.csv"}, features={"savings": {"fill": "median"}})


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(client, of_parts, folder, monkeypatch):
    expected = of_parts.run()
    assert_same(of_parts.run(client=client), expected)

    def dying_once(marker, read, *arguments):
        for rows in read(*arguments):
            if not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            yield rows

    with monkeypatch.context() as patch:
        patch.setattr(first_pass, "Cluster", partial(_with_readers, partial(dying_once, folder / "killed")))
        assert_same(of_parts.run(client=client), expected)
    assert (folder / "killed").exists()


def _with_readers(wrap, client, readers):
    return cluster.Cluster(client, [partial(wrap, reader) for reader in readers])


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


def test_a_cluster_gives_the_local_scorecard_and_audit(client, of_parts):
    today = {"points": {"savings": {"bins": [10_000, 15_000], "points": [0, 10, 20]}, "on_time_share": 200}}
    carded = of_parts.replace(rule={"form": "scorecard"}, groups=TWO_SPLITS, scorecard=today)
    assert_same(carded.run(client=client), carded.run())
    assert_same(carded.audit(client=client), carded.audit())


def test_a_file_that_is_replaced_between_passes_is_named(client, tmp_path):
    lender(2000).to_csv(path := tmp_path / "loans.csv", index=False)

    def replacing_it(stage):
        if stage.startswith("Fitting"):
            lender(2000, seed=1).to_csv(path, index=False)

    with pytest.raises(fs.DataError, match=r"loans\.csv.*changed"):
        study(data={"path": path}).run(client=client, progress=replacing_it)


@pytest.fixture
def without_workers():
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty,
        distributed.Client(empty, timeout=1, set_as_default=False) as connected,
    ):
        yield connected


def test_a_cluster_with_no_workers_is_named(without_workers, of_parts, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.2)
    with pytest.raises(fs.FairstakesError, match="has no workers"):
        of_parts.run(client=without_workers)


@pytest.mark.parametrize("after", [0, 0.3])
def test_a_lost_scheduler_is_named(without_workers, of_parts, after):
    closing = threading.Timer(after, without_workers.cluster.close)
    closing.start()
    if not after:
        closing.join()
    with pytest.raises(fs.FairstakesError, match="connection to the Dask scheduler was lost"):
        of_parts.run(client=without_workers)
    closing.join()
