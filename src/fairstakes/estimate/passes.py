"""A pass maps each batch to a summary and adds the summaries up, wherever the batches happen to be."""

import os
import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Protocol, TypeVar

from fairstakes.arrays import Floats
from fairstakes.blas import one_blas_thread
from fairstakes.errors import FairstakesError
from fairstakes.estimate.rows import Rows

# Arrays that add up across batches. A kernel must pickle, so that it can travel to a cluster.
Summary = tuple[Floats, ...]
Kernel = Callable[[Rows], Summary]
Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = min(4, os.cpu_count() or 1)
_WIDE = 200
_SPOOL_BYTES_IN_MEMORY = 32 * 2**20


class Batches(Protocol):
    def total(self, kernel: Kernel) -> Summary: ...


@dataclass(frozen=True)
class Local:
    """Batches that this process can go through again and again."""

    batches: Iterable[Rows]

    def total(self, kernel: Kernel) -> Summary:
        batches = iter(self.batches)
        first = next(batches)
        # A wide batch keeps BLAS's own threads busy, and its sums are too large to hold several of.
        each = map if len(first.values) > _WIDE else in_threads
        return added(each(kernel, chain([first], batches)))


@dataclass(frozen=True)
class Prepared:
    """Other batches, each changed on its way to the kernel."""

    batches: Batches
    prepare: Callable[[Rows], Rows]

    def total(self, kernel: Kernel) -> Summary:
        return self.batches.total(partial(_prepared, kernel, self.prepare))


class Spool:
    """Batches parked in a nameless temporary file, so that a table is parsed once for all the passes."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_SPOOL_BYTES_IN_MEMORY)  # noqa: SIM115
        self._count = 0

    def append(self, rows: Rows) -> None:
        try:
            pickle.dump(rows, self._file, protocol=5)
            self._file.flush()
        except OSError as error:
            raise FairstakesError(
                f"Could not keep the parsed rows in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space there, or set TMPDIR to a folder that has it."
            ) from error
        self._count += 1

    def __iter__(self) -> Iterator[Rows]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

    def close(self) -> None:
        self._file.close()


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order, with only a few items in memory at once."""
    pending: deque[Future[Result]] = deque()
    # Products of thin matrices gain more from a thread for each batch than from BLAS's own threads.
    with one_blas_thread(), ThreadPoolExecutor(_THREADS) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def added(summaries: Iterable[Summary]) -> Summary:
    total: Summary = ()
    for summary in filter(None, summaries):
        for running, part in zip(total, summary, strict=False):
            running += part
        total = total or summary
    return total


def _prepared(kernel: Kernel, prepare: Callable[[Rows], Rows], rows: Rows) -> Summary:
    return kernel(prepare(rows))
