"""A rule as a workbook: its points table, and the figures that the study found."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter
from pydantic import BaseModel, ValidationError

from fairstakes.production.contents import RuleContents
from fairstakes.report.document import Document, Rule
from fairstakes.rule.points import points_table

_WIDEST_COLUMN_PIXELS = 700


def results_of(rule: RuleContents, path: Path) -> Document | None:
    """The results in this file, if they are those of the run that wrote the rule."""
    try:
        results = Document.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
    # The fingerprint is of the rows alone, so another study of the same rows has the same one.
    gaps = [split.gap for split in results.recommended.splits]
    same_rule = results.chosen is not None and gaps == [split.gap for split in rule.promise.splits]
    return results if same_rule and results.method.fingerprint == rule.fingerprint else None


def write_workbook(rule: RuleContents, results: Document | None, path: Path) -> None:
    """Without results, the figures are those of the rule's promise."""
    sheets = _rule_sheets(rule) | (_result_sheets(results) if results else {})
    # Users' names and labels stay text, whatever they start with.
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            if table.empty:
                continue
            sheet = book.add_worksheet(name)
            rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
            for down, row in enumerate([list(table.columns), *rows]):
                for across, cell in enumerate(row):
                    # `write` would take "{=...}" for an array formula, whatever the options.
                    write = sheet.write_string if isinstance(cell, str) else sheet.write
                    write(down, across, cell, None if down else bold)
            sheet.freeze_panes(1, 0)
            sheet.autofit(_WIDEST_COLUMN_PIXELS)


def _rule_sheets(rule: RuleContents) -> dict[str, pd.DataFrame]:
    promise, calibration = rule.promise, rule.calibration
    facts = {
        "form": rule.form,
        "approves a score above": rule.cut_off,
        f"{calibration.gives} at a score of 0": calibration.intercept,
        f"{calibration.gives} per point": calibration.slope,
        **{f"target: {name}": value for name, value in promise.targets.items()},
        **promise.model_dump(exclude={"targets", "splits", "strength"}),
        "fingerprint of the rows": rule.fingerprint,
        "written by": rule.written_by,
    }
    features = [
        {"feature": name} | term.model_dump(include={"value", "label", "fixed", "average"})
        for name, term in rule.features.items()
    ]
    return {
        "Points": points_table(rule),
        "Rule": pd.DataFrame({"fact": list(facts), "value": list(facts.values())}),
        "Features": pd.DataFrame(features),
        "Inputs": pd.DataFrame([{"column": name} | _flat(seen) for name, seen in rule.inputs.items()]),
        "Promise": _table(promise.splits),
    }


def _result_sheets(results: Document) -> dict[str, pd.DataFrame]:
    named = {"today": results.today, "unconstrained": results.unconstrained, "chosen": results.recommended}
    rules = {name: rule for name, rule in named.items() if rule}
    splits = [
        ({"rule": name, "split": split.name}, figures)
        for name, rule in rules.items()
        for split, figures in zip(results.splits, rule.splits, strict=True)
    ]
    sentences = [("verdict", text) for text in results.verdict]
    sentences += [(finding.level, finding.text) for finding in results.findings]
    contenders = results.welfare.rules if results.welfare else []
    return {
        "Verdict": pd.DataFrame(sentences, columns=["kind", "text"]),
        "Rules": pd.DataFrame([{"rule": name} | _headline(rule, results) for name, rule in rules.items()]),
        "Splits": pd.DataFrame([keys | _flat(figures, "groups") for keys, figures in splits]),
        "Groups": pd.DataFrame(
            keys | {"group": group} | _flat(found, "effort_direct", "effort_spill_over")
            for keys, figures in splits
            for group, found in figures.groups.items()
        ),
        "Comparisons": _table(results.comparisons, "drivers"),
        "Harms": _table(results.recommended.harms),
        "Frontier": pd.DataFrame(
            {"position": at, "chosen": at == results.chosen} | _headline(rule, results)
            for at, rule in enumerate(results.frontier)
        ),
        "Bins": pd.DataFrame(
            {"feature": feature.name} | _flat(cell, "interval")
            for feature in results.card
            for cell in feature.bins
        ),
        "Proxies": pd.DataFrame(
            _flat(proxy, "tells")
            | {f"tells {split.name}": auc for split, auc in zip(results.splits, proxy.tells, strict=True)}
            for proxy in results.proxies
        ),
        "Advice": _table(results.advice, "changes"),
        "Sensitivity": _table(results.sensitivity),
        "Welfare": pd.DataFrame(
            {"rule": rule.name} | _flat(stake)
            for rule in contenders
            for stake in (*rule.by_group, *rule.by_income)
        ),
    }


def _headline(rule: Rule, results: Document) -> dict[str, Any]:
    figures = ("approval_rate", "gap", "approval_ratio", "profit", "welfare_share", "meets_target")
    return {results.metric or "performance": rule.performance} | {
        name: getattr(rule, name) for name in figures
    }


def _table(records: Iterable[BaseModel], *left_out: str) -> pd.DataFrame:
    return pd.DataFrame([_flat(record, *left_out) for record in records])


def _flat(record: BaseModel, *left_out: str) -> dict[str, Any]:
    """One row. A nested record's fields become `outer_inner`, and a list becomes text."""
    row: dict[str, Any] = {}
    for name, value in record:
        if isinstance(value, BaseModel):
            row |= {f"{name}_{key}".removesuffix("_value"): cell for key, cell in _flat(value).items()}
        elif value is not None:
            row[name] = "; ".join(map(str, value)) if isinstance(value, list | tuple) else value
    return {name: value for name, value in row.items() if name not in left_out}
