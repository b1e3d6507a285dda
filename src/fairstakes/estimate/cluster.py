"""Passes on a Dask cluster. The workers read their own files, and only summaries travel."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Any

from fairstakes.errors import FairstakesError, InputError
from fairstakes.estimate.passes import Item, Kernel, Result, Summary, added
from fairstakes.estimate.rows import Rows

# How long a cluster may be without a worker, as while one restarts, before the run gives up.
PATIENCE_SECONDS = 30.0


@dataclass(frozen=True)
class Cluster:
    """Batches that a Dask cluster's workers read for themselves, a task for each reader."""

    client: Any
    readers: Sequence[Callable[[], Iterable[Rows]]]

    def total(self, kernel: Kernel) -> Summary:
        return added(on_cluster(self.client, partial(_total_of_reader, kernel), self.readers))


def connect(address: str) -> Any:
    """A client of an existing Dask cluster."""
    try:
        from distributed import Client

        return Client(address, timeout=10)
    except ImportError:
        raise InputError("--scheduler needs Dask. Install fairstakes with its dask extra.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: {error}. Check that a Dask scheduler runs there.") from None


def on_cluster(client: Any, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`, in order. Dask itself runs a task again if its worker dies."""
    from distributed import KilledWorker

    try:
        pending = deque(client.submit(partial(work, item), pure=False) for item in items)
        while pending:
            yield _result(client, pending.popleft())
    except KilledWorker:
        raise FairstakesError("Dask's workers kept dying on one file. Give them more memory.") from None
    except FairstakesError:
        raise
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | OSError):
            raise
        raise FairstakesError(
            "The connection to the Dask scheduler was lost. Start it again, and repeat the run."
        ) from None


def _result(client: Any, future: Any) -> Any:
    idle = False
    while True:
        try:
            return future.result(timeout=PATIENCE_SECONDS / 2)
        except TimeoutError:
            was_idle, idle = idle, not client.nthreads()
            if idle and was_idle:
                raise FairstakesError("The Dask cluster has no workers. Start some, and run again.") from None


def _total_of_reader(kernel: Kernel, reader: Callable[[], Iterable[Rows]]) -> Summary:
    return added(map(kernel, reader()))
