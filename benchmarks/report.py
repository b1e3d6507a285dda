"""The page is rendered from a study of simulated applicants with every optional part. A new process pays for
its imports as well. The first report on a machine also bundles Vega, which later ones read from the user's
cache folder. No other library draws this report, so there is no peer.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, timed
from fairstakes.report.page import render
from fairstakes.report.plots import chart
from tests.report.simulated import simulated

MOST_MEGABYTES = 3
RENDER_FILE = """
import sys
from fairstakes.report.document import Document
from fairstakes.report.page import render
render(Document.model_validate_json(sys.stdin.buffer.read()))
"""


def _document(features: int, groups: int):
    return simulated(
        [f"feature {index}" for index in range(features)],
        [f"group {index}" for index in range(groups)],
    )


def run() -> Iterator[Row]:
    for features, groups in ((8, 2), (100, 12)):
        document = _document(features, groups)
        seconds, page = timed(lambda document=document: render(document), budget=1)
        megabytes = len(page.encode()) / 1e6
        note = f"{megabytes:.1f} MB, against a ceiling of {MOST_MEGABYTES}"
        task = f"Render the page, {features} features, {groups} groups"
        yield Row(task, seconds, note=note, missed=megabytes > MOST_MEGABYTES)

    document = _document(8, 2)
    with tempfile.TemporaryDirectory() as home:
        fresh = os.environ | {"HOME": home, "XDG_CACHE_HOME": str(Path(home, "cache"))}

        def in_new_process() -> None:
            results = document.model_dump_json().encode()
            subprocess.run([sys.executable, "-c", RENDER_FILE], input=results, env=fresh, check=True)

        yield Row("Render the page in a new process, the first time", timed(in_new_process, budget=0)[0])
        yield Row("Render the page in a new process, afterwards", timed(in_new_process, budget=1)[0])
    yield Row("The trade-off chart, for a notebook", timed(lambda: chart(document), budget=1)[0])
