"""Run suites, keep their rows in results.csv, and write docs/benchmarks.md from that file."""

import argparse
import importlib
import sys
import time
import traceback

from benchmarks import page, results
from benchmarks.harness import Row


def measured(suite: str) -> list[Row]:
    """A suite's rows. If it fails, those that it got to, and one that records the failure."""
    rows, start = [], time.perf_counter()
    try:
        for row in importlib.import_module(f"benchmarks.{suite}").run():
            rows.append(row)
            print(page.line(row), flush=True)
    except Exception as error:
        traceback.print_exc()
        rows.append(Row(results.UNFINISHED.format(suite), None, note=type(error).__name__, missed=True))
    print(f"{suite}: {len(rows)} rows in {time.perf_counter() - start:.0f} s\n", flush=True)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"by default all of them: {', '.join(page.SUITES)}")
    parser.add_argument("--page", action="store_true", help="only write the page, from the rows as they are")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(page.SUITES):
        parser.error(f"No suite is called {sorted(unknown)}. The suites are {page.SUITES}.")

    failed = []
    for suite in [] if options.page else options.suites or page.SUITES:
        rows = measured(suite)
        results.replace(suite, rows)
        failed += [suite for row in rows if row.task == results.UNFINISHED.format(suite)]
    page.write()
    if failed:
        sys.exit(f"These suites failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
