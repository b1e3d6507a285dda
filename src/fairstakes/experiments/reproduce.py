"""Run one of the effort paper's two experiments, and write its figures and tables."""

import csv
import io
from pathlib import Path

import vl_convert

from fairstakes.errors import InputError
from fairstakes.experiments import comparisons
from fairstakes.experiments.claims import check_claims
from fairstakes.experiments.download import ARCHIVES, fetch
from fairstakes.experiments.figures import FIGURES, Row, picture, table
from fairstakes.experiments.setups import load_experiment
from fairstakes.outputs import replacing


def reproduce(dataset: str, data: Path | None, out: Path) -> list[Path]:
    """Return the files written to `out`. Without `data`, UCI's file is downloaded, once."""
    if dataset not in ARCHIVES:
        raise InputError(f"The data set is {dataset!r}, but must be {' or '.join(ARCHIVES)}.")
    data = fetch(dataset) if data is None else Path(data)
    experiment = load_experiment(dataset, data)
    contents = {}
    for name, figure in FIGURES[dataset].items():
        rows = table(figure, experiment)
        svg = vl_convert.vegalite_to_svg(picture(figure, rows))
        contents[f"{name}.png"] = vl_convert.svg_to_png(svg, scale=2)
        contents[f"{name}.svg"] = svg.encode()
        contents[f"{name}.csv"] = _as_csv(rows)
    contents["claims.csv"] = _as_csv(check_claims(dataset, experiment))
    contents["diagnostics.csv"] = _as_csv(comparisons.diagnostics(experiment))
    contents["prediction-error.csv"] = _as_csv(comparisons.prediction_errors(experiment))
    contents["restriction.csv"] = _as_csv(comparisons.restrictions(experiment))
    # Both experiments may share a folder.
    targets = [Path(out, f"{dataset}-{name}") for name in contents]
    with replacing(targets, inputs=[data]) as drafts:
        for draft, content in zip(drafts, contents.values(), strict=True):
            draft.write_bytes(content)
    return targets


def _as_csv(rows: list[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({column: None for row in rows for column in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
