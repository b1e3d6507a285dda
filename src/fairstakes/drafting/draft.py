"""`fairstakes init`: a study that runs as it stands, with a comment on each assumption."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fairstakes.drafting import screening
from fairstakes.drafting.preview import Labels, Preview
from fairstakes.drafting.proposals import Proposal, quoted_name
from fairstakes.drafting.selection import Targets, select_features
from fairstakes.drafting.toml_text import comment, key, remarked, setting
from fairstakes.errors import DataError, InputError
from fairstakes.fitting.plan import check_size
from fairstakes.schema import Reading, validated
from fairstakes.settings import Groups
from fairstakes.table.header import name_key
from fairstakes.table.labels import fold
from fairstakes.table.opening import Field, Source

_MAX_OUTCOMES = 20
_HMDA_DENIALS = ("3", "7")
_UNKNOWN = re.compile(
    r"not (available|applicable|provided|reported|stated|specified|disclosed|known|given)|unknown|unspecified"
    r"|undisclosed|prefer not|declined|refused|no answer|free form text|^(missing|xna|n\.a|-+|\?)$"
)
_FEATURES = """
# REVIEW: only the tables below are scored. What effort costs and achieves is your assumption, not a finding.
# Each feature may take:
#   cost = 2               effort per squared standard deviation (1 if absent); numbers by group; or "fixed"
#   desirability = 2       how worthwhile it is to improve (1 if absent; 0 for mere gaming)
#   caused_by = ["other"]  features whose improvement spills over into this one
#   sign = "+"             or "-": a limit on its coefficient"""
_FAIRNESS = """
[fairness]
max_drop = 0.01                   # the fairest rule within this loss of accuracy; or reduce_by, or tolerance
confidence = 0.95"""


def draft_study(
    data: Sequence[Path],
    *,
    outcome: str,
    favourable: Sequence[str],
    unfavourable: Sequence[str] = (),
    group: Sequence[str],
    income: str | None = None,
    loan: str | float | None = None,
    out: Path,
    columns: Sequence[str] | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    missing: Sequence[str] = (),
) -> str:
    """The text of a study that is to be saved as `out`. With no `favourable`, the outcome is a number."""
    if (income is None) != (loan is None):
        raise InputError("--income and --loan go together. Give both, or neither.")
    if not group:
        raise InputError("--group is required. Name the column whose groups are to be compared.")
    if listed := [value for value in group if re.fullmatch(r"\w+(,\w+)+", value)]:
        raise InputError(f"--group {listed[0]}: to cross several columns, repeat --group for each.")
    asked = {"columns": columns and list(columns), "sheet": sheet, "encoding": encoding, "decimal": decimal}
    validated(Reading, asked)
    source = Source(tuple(data), columns, sheet, encoding, decimal, tuple(missing))
    fields = {"--outcome": Field(outcome, "label", "--outcome")}
    fields |= {f"--group {value}": Field(value, "label", "--group") for value in group}
    preview = Preview(source, fields)
    outcomes, *groups = preview.labels(source, fields).values()

    outcome_lines, labelled = _outcome(outcome, outcomes, list(favourable), list(unfavourable))
    used = outcomes.among(labelled) & ~np.any([labels.blank for labels in groups], axis=0)
    by = {value: labels[used] for value, labels in zip(dict.fromkeys(group), groups, strict=True)}
    group_lines = list(_groups(by))
    good, amounts = None, None
    if favourable:
        good = Labels(outcomes.among(list(favourable)).astype(np.intp), ["no", "yes"])[used]
    else:
        amounts = preview.numbers(source, {"": Field(outcome, "number", "--outcome")})[""][used]
    proposals, source = select_features(
        preview, source, Targets(used, outcome, outcomes[used], by, good, amounts)
    )

    lines = [
        comment(f"Drafted by fairstakes init from {len(used):,} rows. Check each comment, above all REVIEW."),
        setting(
            "title", f"{Path(data[0]).name.partition('.')[0]}, by {' and '.join(by)}", "heads the report"
        ),
        *_data(source, preview, proposals, out),
        *outcome_lines,
        *group_lines,
        *_features(proposals),
        _FAIRNESS,
    ]
    if not favourable:
        lines += ["\n[decision]", setting("approval_rate", 0.5, "REVIEW: the share of people to approve")]
    if income is not None and loan is not None:
        lines += _welfare(preview, source, income, loan)
    return "\n".join(lines) + "\n"


def _data(source: Source, preview: Preview, proposals: list[Proposal], out: Path) -> Iterator[str]:
    paths = [_relative(Path(path), out) for path in source.data]
    yield "\n[data]"
    yield from map(comment, preview.descriptions[:3])
    yield setting("path", paths if len(paths) > 1 else paths[0])
    for name in Reading.model_fields:
        if (given := getattr(source, name)) not in (None, (), "utf-8"):
            yield setting(name, given, "read as blanks" if name == "missing" else "")
    for proposal in proposals:
        if proposal.reason == screening.IDENTIFIER and len(proposal.labels.names) == len(
            proposal.labels.codes
        ):
            yield setting("id", proposal.name, "names each row in decisions, and decides who is held out")
            break
    yield setting("holdout", 0.25, "the share of rows kept for reporting; or a condition, such as on a date")


def _relative(path: Path, out: Path) -> str:
    path = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(path, out.parent.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def _outcome(value: str, labels: Labels, good: list[str], bad: list[str]) -> tuple[list[str], list[str]]:
    """The table's lines, and the labels of the rows that the study will use."""
    lines, found = ["\n[outcome]", setting("value", value)], {fold(name) for name in labels.names}
    listing = ", ".join(map(repr, labels.names[:10])) + ", …" * (len(labels.names) > 10) or "all blank"
    if not good:
        if bad or len(found) <= 2:
            raise InputError(
                f"--favourable is required. The labels of {value} are {listing}: name the good ones."
            )
        return [*lines, comment("REVIEW: a number, and higher is taken to be better")], labels.names
    if both := [label for label in good if fold(label) in set(map(fold, bad))]:
        raise InputError(f"{both[0]!r} is both --favourable and --unfavourable. Keep it in one.")
    others = sorted(name for name in labels.names if fold(name) not in set(map(fold, good)))
    for option, given in ("--favourable", good), ("--unfavourable", bad):
        if given and found.isdisjoint(map(fold, given)):
            raise InputError(f"{option}: no row has {given[0]!r}. The labels of {value} are {listing}.")
    if not others:
        raise DataError(
            f"--outcome: every row of {value} is favourable, and a rule is learnt from both kinds."
        )
    remark = "rows with any other label are left out"
    if not bad and name_key(value) == "action taken" and set(_HMDA_DENIALS) & set(others):
        bad = [label for label in _HMDA_DENIALS if label not in good]
        remark = "REVIEW: HMDA's codes for a denial; " + remark
    elif not bad and len(others) > 1:
        if len(others) > _MAX_OUTCOMES:
            raise InputError(
                f"--outcome: {value} has {len(found):,} labels. Give the bad ones as --unfavourable, or for a "
                "number leave out --favourable."
            )
        bad, remark = (
            others,
            "REVIEW: every other label; remove any that is no bad outcome, to leave its rows out",
        )
    lines.append(
        setting("favourable", good if len(good) > 1 else good[0], "" if bad else f"against {others[0]!r}")
    )
    return lines + [setting("unfavourable", bad, remark)] * bool(bad), good + (bad or others)


def _groups(by: dict[str, Labels]) -> Iterator[str]:
    unknown = sorted({name for labels in by.values() for name in labels.names if _UNKNOWN.search(fold(name))})
    known = ~np.any([labels.among(unknown) for labels in by.values()], axis=0)
    cells, sizes = np.unique([labels.codes[known] for labels in by.values()], axis=1, return_counts=True)
    check_size(1, len(sizes))
    names = [
        " × ".join(labels.names[code] for labels, code in zip(by.values(), cell, strict=True))
        for cell in cells.T
    ]
    if len(names) < 2:
        raise DataError(
            f"--group: {' and '.join(by)} gives the groups {names}. Give a column with two or more."
        )
    yield "\n[groups]"
    yield setting("by", list(by), "never a feature")
    if unknown:
        yield setting("unknown", unknown, "REVIEW: fitted and scored, but compared with no one")
    least = Groups.model_fields["min_size"].default
    if small := [name for name, size in zip(names, sizes, strict=True) if 0.75 * size < least]:
        yield comment(f"Perhaps too small to compare (under {least} fitted rows): {'; '.join(small)}")
    yield setting("shrinkage", 0.25, "REVIEW: people learn the rule from their peers, by ridge regression")


def _features(proposals: list[Proposal]) -> Iterator[str]:
    kept = [proposal for proposal in proposals if not proposal.reason]
    check_size(sum(1 if p.numeric else len(p.keys["categories"][0]) for p in kept), 2)
    yield _FEATURES
    for proposal in kept:
        yield "\n" + remarked(f"[features.{key(proposal.name)}]", proposal.note)
        yield from (setting(name, *entry) for name, entry in proposal.keys.items())
    if len(kept) < len(proposals):
        yield "\n# Left out. To score one, remove its first # and, if it holds labels, list them as categories."
        yield from (remarked(f"# [features.{key(p.name)}]", p.reason) for p in proposals if p.reason)


def _welfare(preview: Preview, source: Source, income: str, loan: str | float) -> list[str]:
    fields = {
        name: Field(str(value), "number", name) for name, value in (("--income", income), ("--loan", loan))
    }
    medians = []
    for option, values in preview.numbers(source, fields).items():
        if not (values > 0).any():
            raise InputError(
                f"{option}: {fields[option].value} is positive in no row. Give an amount of money."
            )
        medians.append(float(np.median(values[values > 0])))
    remark = "in the same unit as the loan"
    if medians[0] < 1000 and medians[1] > 30 * medians[0]:
        is_column = name_key(income) in map(name_key, preview.names)
        income = f"{quoted_name(income) if is_column else f'({income})'} * 1000"
        remark = "REVIEW: beside the loan, it seems to be in thousands"
    amount = float(loan) if re.fullmatch(r"\d+\.?\d*(e\+?\d+)?", str(loan)) else loan
    return [
        "\n[welfare]",
        setting("income", income, remark),
        setting("loan", amount),
        setting("utility", "log", 'REVIEW: or "linear", or "isoelastic" with an aversion'),
    ]
