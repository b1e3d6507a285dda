"""`fairstakes init`: a study that runs as it stands, with a comment on each assumption."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairstakes.drafting import hmda, roles
from fairstakes.drafting.drawn_rows import DrawnRows
from fairstakes.drafting.feature_tables import feature_findings, feature_questions, feature_tables
from fairstakes.drafting.proposals import Proposal
from fairstakes.drafting.roles import Section
from fairstakes.drafting.selection import Targets, screened, select_features
from fairstakes.drafting.toml_text import comment, percent, quoted_name, setting, some_of
from fairstakes.errors import InputError
from fairstakes.schema import Reading, validated
from fairstakes.table.opening import Field, Source

# With fewer people, or fewer of the rarer outcome, bins would mostly fit noise.
_FEW_PEOPLE, _FEW_OUTCOMES = 1000, 200
# Half of a study's limit, which leaves each feature a few bins.
_MOST_TERMS = 300
_FAIRNESS = """
[fairness]
max_drop = 0.01                   # the fairest rule within this loss of accuracy; or a target, such as approval_ratio
confidence = 0.95"""


@dataclass(frozen=True)
class Draft:
    """A study's text, what was found in the table, and what only the user can answer."""

    text: str
    findings: list[str]
    questions: list[str]


def draft_study(
    data: Sequence[Path],
    *,
    out: Path,
    group: Sequence[str],
    also: Sequence[str] = (),
    outcome: str | None = None,
    favourable: Sequence[str] = (),
    unfavourable: Sequence[str] = (),
    today: str | None = None,
    where: str | None = None,
    income: str | None = None,
    loan: str | None = None,
    **reading: object,
) -> Draft:
    """A study that is to be saved as `out`. The other arguments are the options of `fairstakes init`."""
    _check_options(group, also, outcome, [*favourable, *unfavourable], today, income, loan)
    source = Source(tuple(data), **validated(Reading, reading).model_dump())
    splits = list(dict.fromkeys([tuple(dict.fromkeys(group)), *((value,) for value in also)]))
    asked = {"--outcome": Field(outcome, "label" if favourable else "number", "--outcome")} if outcome else {}
    asked |= {
        f"--group {v}": Field(v, "label", "--group" if v in group else "--also") for v in (*group, *also)
    }
    asked |= {"--today": Field(today, "number", "--today")} if today else {}
    rows = DrawnRows(source, asked, where)
    preview, sections = rows.preview, []

    if outcome:
        labels, whole = rows.labels(preview.asked["--outcome"]), rows.scale < 1 + 1e-9
        section, used = roles.outcome_table(
            outcome, labels, list(favourable), list(unfavourable), whole=whole
        )
        sections.append(section)
        rows.keep(used)
    groups = {}
    for split in splits:
        by = {value: rows.labels(preview.asked[f"--group {value}"]) for value in split}
        option = "--also" if groups else "--group"
        section, groups[" × ".join(split)] = roles.groups_table(
            by, option, several=len(splits) > 1, scale=rows.scale
        )
        sections.append(section)

    is_hmda = hmda.is_hmda(preview.columns)
    proposals = [
        screened(
            name, rows.labels(preview.columns[name]), preview.columns[name], preview.total, is_hmda=is_hmda
        )
        for name in rows.candidates
    ]
    fields = {
        p.name: Field(p.value, "number", f"features.{p.name}")
        for p in proposals
        if p.numeric and not p.reason
    }
    fields |= {option: field for option, field in asked.items() if field.kind == "number"}
    fields |= {
        option: Field(v, "number", option) for option, v in (("--income", income), ("--loan", loan)) if v
    }
    numbers = rows.numbers(fields)
    amounts, good = numbers.get("--outcome"), None
    if outcome:
        good = (
            rows.labels(preview.asked["--outcome"]).among(favourable)
            if amounts is None
            else amounts > np.nanmedian(amounts)
        )
    targets = Targets(good, amounts, numbers.get("--today"), groups, rows.halves)

    people = round(len(rows) * rows.scale)
    rarer = people * (1 if good is None or amounts is not None else min(good.mean(), 1 - good.mean()))
    small = people < _FEW_PEOPLE or rarer < _FEW_OUTCOMES
    most_terms = int(np.clip(rarer / 5, 3, _MOST_TERMS))
    auc = select_features(proposals, numbers, targets, most_terms=most_terms, small=small)
    proposals += [
        Proposal(name, proposals[0].labels, reason="several columns have this name")
        for name in preview.repeated
    ]

    sections += [_rule(small, adjustable=bool(today and outcome)), Section(list(feature_tables(proposals)))]
    if outcome:
        sections.append(Section([_FAIRNESS]))
    if not favourable:
        lines = ["\n[decision]", setting("approval_rate", 0.5, "REVIEW: the share of people to approve")]
        sections.append(Section(lines, "What share of people is approved? The draft takes half."))
    if today:
        sections.append(roles.today_table(today, rows.operand(today), numbers["--today"], good))
    if income and loan:
        sections.append(
            roles.welfare_table(income, rows.operand(income), loan, [numbers["--income"], numbers["--loan"]])
        )
    sections.insert(0, _data(rows, where, out))

    kept = sum(not proposal.reason for proposal in proposals)
    read = f"{preview.total:,} rows" + f", which count {people:,} people in {rows.count}" * bool(rows.count)
    findings = [
        f"Read {read}. The {'linear rule' if small else 'scorecard'} has {kept} of the {len(proposals)} other "
        "columns" + "; the study says why each of the rest is left out" * (kept < len(proposals)) + ".",
        *feature_findings(proposals),
        *([_how_little(people, rarer, targets)] if small else []),
    ]
    if today and outcome:
        findings.append(f'To keep {today} and add a small table of points to it, set form = "adjusted".')
    lines = [
        comment(f"Drafted by fairstakes init from {read}. Check each comment, above all REVIEW."),
        setting(
            "title", f"{Path(data[0]).name.partition('.')[0]}, by {some_of(list(groups))}", "heads the report"
        ),
        *(line for section in sections for line in section.lines),
    ]
    questions = [section.question for section in sections if section.question]
    return Draft("\n".join(lines) + "\n", findings, [*questions, *feature_questions(proposals, auc)])


def _check_options(
    group: Sequence[str],
    also: Sequence[str],
    outcome: str | None,
    outcome_labels: list[str],
    today: str | None,
    income: str | None,
    loan: str | None,
) -> None:
    if (income is None) != (loan is None):
        raise InputError("--income and --loan go together. Give both, or neither.")
    if not group:
        raise InputError("--group is required. Name the column whose groups are to be compared.")
    if not outcome and (outcome_labels or not today):
        raise InputError(
            "--outcome is required. Name the column that says how it turned out; or, to audit today's score "
            "with no outcome, give --today and no --favourable."
        )
    for option, values in ("--group", group), ("--also", also):
        if listed := [value for value in values if re.fullmatch(r"\w+(,\w+)+", value)]:
            raise InputError(f"{option} {listed[0]}: for several columns, repeat {option} for each.")


def _data(rows: DrawnRows, where: str | None, out: Path) -> Section:
    paths = [_relative(Path(path), out) for path in rows.source.data]
    lines = ["\n[data]", *map(comment, rows.preview.descriptions[:3])]
    lines.append(setting("path", paths if len(paths) > 1 else paths[0]))
    for name, field in Reading.model_fields.items():
        if (given := getattr(rows.source, name)) not in (field.default, ()):
            lines.append(setting(name, given, "read as blanks" if name == "missing" else ""))
    lines += [setting("where", where)] * bool(where)
    question = None
    if rows.count:
        lines.append(setting("count", rows.count, "REVIEW: each row stands for this many people"))
    elif (identity := rows.identity) and identity.placeholder:
        value = (
            f"nullif({quoted_name(identity.name)}, '{identity.placeholder.replace(chr(39), 2 * chr(39))}')"
        )
        share = percent(np.mean(rows.preview.columns[identity.name].codes == 0))
        found = f"{identity.name} is {identity.placeholder!r} on {share} of rows"
        lines.append(setting("id", value, f"REVIEW: {found}, which is taken to mean no id"))
        question = f"{found}. Is that a placeholder? The draft takes each such row as a person of its own."
    elif identity:
        lines.append(
            setting("id", identity.name, "rows with one id are one person, and are held out together")
        )
    lines.append(
        setting("holdout", 0.25, "the share of rows kept for reporting; or a condition, such as on a date")
    )
    return Section(lines, question)


def _relative(path: Path, out: Path) -> str:
    path = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(path, out.parent.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def _rule(small: bool, *, adjustable: bool) -> Section:
    form, remark = "scorecard", 'points for each bin of each feature; or "linear"'
    if small:
        form, remark = "linear", 'the table is too small for the bins of a "scorecard"'
    remark += '; "adjusted" keeps today\'s score, and adds points to it' * adjustable
    return Section(["\n[rule]", setting("form", form, remark)])


def _how_little(people: int, rarer: float, targets: Targets) -> str:
    """With the 95% margin of a difference in approval rates, or of an AUC near 0.75 on a quarter of the rows."""
    if people >= _FEW_PEOPLE:
        return (
            f"With about {rarer:.0f} of the rarer outcome, the table supports only a simple rule, and can show "
            f"little: a held-out AUC could be off by {min(1.96 * np.sqrt(0.08 / (rarer / 4)), 0.5):.2f}."
        )
    groups = next(iter(targets.groups.values()))
    sizes = np.sort(np.bincount(groups[groups >= 0]))[-2:]
    margin = min(1.96 * np.sqrt((0.25 / sizes).sum()), 1)
    return (
        f"With {people:,} people, the table supports only a simple rule, and can show little: approval rates "
        f"that differ by up to {100 * margin:.0f} points between its two largest groups could be chance."
    )
