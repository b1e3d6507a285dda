"""The command that watches a saved rule."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fairstakes.cli.options import (
    Columns,
    Decimal,
    Encoding,
    Files,
    Folder,
    Json,
    Missing,
    RuleFile,
    Sheet,
    reading_options,
)
from fairstakes.cli.terminal import say, working
from fairstakes.errors import InputError

_ALERT = 3


def monitor(
    rule: RuleFile,
    data: Files,
    out: Folder = Path("out"),
    json: Json = False,
    threshold: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=X",
            help="A threshold for alerts, such as max_psi=0.25; repeatable. The others are max_blank_rise, "
            "max_share_rise, max_ratio_drop, max_performance_drop, max_gap_rise and false_alarms.",
        ),
    ] = None,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    missing: Missing = None,
) -> None:
    """Compare a later table with the rule's study. Exits with 3 on an alert."""
    with working() as progress:
        from fairstakes.production.monitoring import watching
        from fairstakes.production.monitoring.alerting import Thresholds
        from fairstakes.production.saved import load_rule
        from fairstakes.schema import validated

        thresholds = validated(Thresholds, dict(map(_setting, threshold or ())))
        reading = reading_options(columns, sheet, encoding, decimal, missing)
        found = watching.monitor(load_rule(rule), tuple(data), thresholds, progress, **reading)
        page, figures = replace(found, inputs=(rule, *found.inputs)).save(out)
    if json:
        print(found.record.model_dump_json(ensure_ascii=True))
    else:
        say(found.record.headline, "bold")
        for alert in found.alerts:
            say(f"! {alert}", "red")
        for note in found.record.notes:
            say(note)
        say(f"Read {page}. Beside it: {figures.name}.", "bold")
    if found.alerts:
        raise typer.Exit(_ALERT)


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip().replace("-", "_"), float(value)
    except ValueError:
        raise InputError(f"--threshold {text}: write a name and a number, such as max_psi=0.25.") from None
