"""The page is rendered from made-up results with every optional part and 25 rules on the frontier. A new
process pays for its imports as well, and the first one starts with an empty home folder. No other library
draws this report, so there is no peer.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.harness import Row, timed
from fairstakes.report.document import Document
from fairstakes.report.page import render
from fairstakes.report.plots import chart
from tests.report.simulated import simulated

MOST_MEGABYTES = 3
FIRST_OVER_LATER = 1.2
RENDER_FILE = """
import sys
from fairstakes.report.document import Document
from fairstakes.report.page import render
render(Document.model_validate_json(sys.stdin.buffer.read()))
"""


def _document(features: int, groups: int) -> Document:
    splits = {"region": [f"group {index}" for index in range(groups)]}
    return simulated([f"feature {index}" for index in range(features)], splits, rules=25)


def run() -> Iterator[Row]:
    for features, groups in ((8, 2), (100, 12), (500, 4), (20, 128)):
        document = _document(features, groups)
        seconds, page = timed(lambda document=document: render(document), budget=1)
        megabytes = len(page.encode()) / 1e6
        note = f"{megabytes:.1f} MB, against a ceiling of {MOST_MEGABYTES}"
        task = f"Render the page, {features} features, {groups} groups"
        yield Row(task, seconds, note=note, missed=megabytes > MOST_MEGABYTES)

    document = _document(8, 2)
    results = document.model_dump_json().encode()
    with tempfile.TemporaryDirectory() as home:
        fresh = os.environ | {"HOME": home, "XDG_CACHE_HOME": home}

        def in_new_process() -> None:
            subprocess.run([sys.executable, "-c", RENDER_FILE], input=results, env=fresh, check=True)

        first, later = (timed(in_new_process, budget=0)[0] for _ in range(2))
    note = f"{first / later:.2f} times the next (target: at most {FIRST_OVER_LATER})"
    task = "Render the page in a new process, the first time"
    yield Row(task, first, note=note, missed=first > FIRST_OVER_LATER * later)
    yield Row("The trade-off chart, for a notebook", timed(lambda: chart(document), budget=1)[0])
