"""What suites share. A suite is a module whose docstring is its method and whose `run()` yields rows."""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
ROOT = Path(__file__).parent.parent
SECONDS = "seconds"
MOST_MEGABYTES = 1000
_MEASURE = """
import resource, signal, subprocess, sys, time
signal.signal(signal.SIGALRM, lambda *_: sys.exit())
signal.alarm(int(sys.argv[1]))
start = time.perf_counter()
subprocess.run(sys.argv[2:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Row:
    """One figure for fairstakes, the same figure for a peer, and the lead over the peer that we aim for."""

    task: str
    ours: float | None
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    note: str = ""
    # For a target that is no lead over a peer, such as a limit on memory; the note then states it.
    missed: bool = False
    # Any measure but seconds is a quality, such as "AUC", of which more is better.
    measure: str = SECONDS

    @property
    def lead(self) -> float | None:
        """The speed-up for a time, and the difference for a quality."""
        if self.ours is None or self.theirs is None:
            return None
        return self.theirs / self.ours if self.measure == SECONDS else self.ours - self.theirs

    @property
    def falls_short(self) -> bool:
        behind = self.lead is not None and self.target is not None and self.lead < self.target
        return bool(self.missed or behind)


def timed(work: Callable[[], T], *, budget: float = 0.5) -> tuple[float, T]:
    """The best wall time of as many runs as start within the budget, and the result."""
    best, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() > deadline:
            return best, result


def capped(work: Callable[..., T], *arguments: Any, seconds: float, gigabytes: float = 12) -> T | None:
    """Run a module-level function in a new process. `None` means that it hit a cap."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run_capped, args=(sender, gigabytes, work, arguments))
    process.start()
    sender.close()
    try:
        result = receiver.recv() if receiver.poll(seconds) else None
    except EOFError:
        result = None
    process.kill()
    process.join()
    if isinstance(result, Exception):
        raise result
    return result


def _run_capped(sender: Connection, gigabytes: float, work: Callable[..., Any], arguments: tuple) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 2**30),) * 2)
    try:
        sender.send(work(*arguments))
    except MemoryError:
        sender.send(None)
    except Exception as error:
        sender.send(error)


def command(program: str, *arguments: object, cap: int = 600) -> tuple[float, float]:
    """The wall time and the peak resident megabytes of one of this environment's programs.

    After `cap` seconds it is stopped, and `subprocess.TimeoutExpired` is raised.
    """
    words = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    # A child's peak starts from its parent's size, so a small process of its own does the measuring.
    report = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, str(cap), *words], check=True, stdout=subprocess.PIPE
    )
    if not report.stdout:
        raise subprocess.TimeoutExpired(words, cap)
    seconds, peak = map(float, report.stdout.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def within_limits(task: str, seconds: float, megabytes: float, most_seconds: float | None = None) -> Row:
    """A command's row, which misses its target if it takes a gigabyte, or longer than `most_seconds`."""
    target = (f"{most_seconds:g} s and " if most_seconds else "") + f"{MOST_MEGABYTES:,} MB"
    missed = megabytes >= MOST_MEGABYTES or seconds > (most_seconds or seconds)
    return Row(task, seconds, note=f"{megabytes:,.0f} MB (target: under {target})", missed=missed)


def geometric_mean(task: str, rows: Sequence[Row], target: float) -> Row:
    ours = statistics.geometric_mean(row.ours for row in rows)
    theirs = statistics.geometric_mean(row.theirs for row in rows)
    return Row(f"{task}, geometric mean", ours, rows[0].peer.split(" (")[0], theirs, target)


def real_data(name: str) -> Path | None:
    """A public data file, when FAIRSTAKES_DATA names its folder."""
    folder = os.environ.get("FAIRSTAKES_DATA")
    return Path(folder, name) if folder else None
