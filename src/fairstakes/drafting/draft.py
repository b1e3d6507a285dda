"""`fairstakes init`: a study that runs as it stands, with a comment on each assumption."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairstakes.arrays import Floats, Ints
from fairstakes.drafting import hmda, roles
from fairstakes.drafting.column_labels import Labels
from fairstakes.drafting.data_table import data_table
from fairstakes.drafting.drawn_rows import DrawnRows
from fairstakes.drafting.feature_tables import feature_findings, feature_questions, feature_tables
from fairstakes.drafting.init_options import InitOptions
from fairstakes.drafting.proposals import Proposal
from fairstakes.drafting.selection import Targets, screened, select_features
from fairstakes.drafting.toml_text import Section, comment, setting, some_of
from fairstakes.estimate.limits import MOST_FEATURES, MOST_MOMENTS
from fairstakes.schema import Reading, validated
from fairstakes.table.opening import Field, Source

# With fewer people, or fewer of the rarer outcome, bins would mostly fit noise.
_FEW_PEOPLE, _FEW_OUTCOMES = 1000, 200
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


def draft_study(data: Sequence[Path], *, out: Path, **given: Any) -> Draft:
    """A study that is to be saved as `out`, `given` the fields of `InitOptions` and of `Reading`."""
    reading = validated(Reading, {key: given.pop(key) for key in Reading.model_fields if key in given})
    options = InitOptions(**given)
    rows = DrawnRows(Source(tuple(data), **reading.model_dump()), options.fields, options.where)
    sections, groups = _outcome_and_groups(rows, options)
    proposals, numbers = _proposals(rows, options)

    amounts, good = numbers.get("--outcome"), None
    if options.favourable:
        good = rows.labels(rows.preview.asked["--outcome"]).among(options.favourable)
    elif amounts is not None:
        good = amounts > np.nanmedian(amounts)
    targets = Targets(
        good, amounts, options.outcome_is_a_decision, numbers.get("--today"), groups, rows.halves
    )
    people = round(len(rows) * rows.scale)
    rarer = people * (1 if good is None or amounts is not None else min(good.mean(), 1 - good.mean()))
    small = people < _FEW_PEOPLE or rarer < _FEW_OUTCOMES
    # Half of what a study allows, which leaves room for each feature's bins, codes and blanks.
    allowed = (
        min(MOST_FEATURES, np.sqrt(MOST_MOMENTS / sum(codes.max() + 1 for codes in groups.values()))) / 2
    )
    most_terms = int(np.clip(rarer / 5, 3, allowed))
    auc = select_features(proposals, numbers, targets, most_terms=most_terms, small=small)

    adjustable = bool(options.today and options.favourable)
    sections = [data_table(rows, options.where, out), *sections, _rule(small, adjustable=adjustable)]
    sections += [Section(list(feature_tables(proposals))), *_last_tables(rows, options, numbers, targets)]
    read = f"{rows.preview.total:,} rows"
    read += f", which count {people:,} people in {rows.count}" if rows.count else ""
    title = f"{Path(data[0]).name.partition('.')[0]}, by {some_of(list(groups))}"
    lines = [
        comment(f"Drafted by fairstakes init from {read}. Check each comment, above all REVIEW."),
        setting("title", title, "heads the report"),
        *(line for section in sections for line in section.lines),
    ]

    kept = sum(not proposal.reason for proposal in proposals)
    form = "linear rule" if small else "scorecard"
    rest = "; the study says why each of the rest is left out" * (kept < len(proposals))
    findings = [f"Read {read}. The {form} has {kept} of the {len(proposals)} other columns{rest}."]
    findings += feature_findings(proposals)
    if small:
        findings.append(_how_little(people, rarer, targets))
    if adjustable:
        findings.append(f'To keep {options.today} and add a table of points to it, set form = "adjusted".')
    questions = [section.question for section in sections if section.question]
    return Draft("\n".join(lines) + "\n", findings, [*questions, *feature_questions(proposals, auc)])


def _outcome_and_groups(rows: DrawnRows, options: InitOptions) -> tuple[list[Section], dict[str, Ints]]:
    """Their tables, and each row's group in each split. Rows that have no outcome are dropped from `rows`."""
    sections, groups, asked = [], dict[str, Ints](), rows.preview.asked
    if options.outcome:
        good, bad = list(options.favourable), list(options.unfavourable)
        labels, whole = rows.labels(asked["--outcome"]), rows.scale < 1 + 1e-9
        section, used = roles.outcome_table(options.outcome, labels, good, bad, whole=whole)
        sections.append(section)
        rows.keep(used)
    for split in options.splits:
        by = {value: rows.labels(asked[f"--group {value}"]) for value in split}
        option, several = "--also" if groups else "--group", len(options.splits) > 1
        section, groups[" × ".join(split)] = roles.groups_table(by, option, several=several, scale=rows.scale)
        sections.append(section)
    return sections, groups


def _proposals(rows: DrawnRows, options: InitOptions) -> tuple[list[Proposal], dict[str, Floats]]:
    """A proposal for each other column, and every number that the draft needs, from one more pass."""
    columns, total, is_hmda = rows.preview.columns, rows.preview.total, hmda.is_hmda(rows.preview.columns)
    proposals = [
        screened(name, rows.labels(columns[name]), columns[name], total, is_hmda=is_hmda)
        for name in rows.candidates
    ]
    numeric = [proposal for proposal in proposals if proposal.numeric and not proposal.reason]
    fields = {p.name: Field(p.value, "number", f"features.{p.name}") for p in numeric}
    unread = Labels(np.empty(0, np.intp), [])
    proposals += [
        Proposal(name, unread, reason="several columns have this name") for name in rows.preview.repeated
    ]
    return proposals, rows.numbers(fields | options.numbers)


def _last_tables(
    rows: DrawnRows, options: InitOptions, numbers: dict[str, Floats], targets: Targets
) -> list[Section]:
    sections = [Section([_FAIRNESS])] if options.outcome else []
    if not options.favourable:
        lines = ["\n[decision]", setting("approval_rate", 0.5, "REVIEW: the share of people to approve")]
        sections.append(Section(lines, "What share of people is approved? The draft takes half."))
    if today := options.today:
        sections.append(roles.today_table(today, rows.operand(today), numbers["--today"], targets.good))
    if (income := options.income) and options.loan:
        amounts = [numbers["--income"], numbers["--loan"]]
        sections.append(roles.welfare_table(income, rows.operand(income), options.loan, amounts))
    return sections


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
