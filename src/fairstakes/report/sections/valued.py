"""Whom each rule values: the rules side by side, welfare weights, and gains by group and by income."""

from collections.abc import Callable

from fairstakes.charts.paired import Bar
from fairstakes.report.document import Contender, Document, Stake, Welfare
from fairstakes.report.formats import between, count, fixed, like, percent, percentage_points, whole_percent
from fairstakes.report.layout import Block, Row, Section, Table, bars, interval, table
from fairstakes.report.vocabulary import RECOMMENDED, baseline_name, baseline_title, gap_writer, shown_rules
from fairstakes.schema import SMALLEST_CELL


def section(document: Document) -> Section | None:
    if not (welfare := document.welfare) or not (shares := welfare_shares(document)):
        return None
    blocks = [shares, _contenders(document, welfare), _stakes(document, welfare)]
    return Section("welfare", "Whom each rule values", "Welfare weights, and gains by income", blocks)


def _named(document: Document, welfare: Welfare) -> list[tuple[str, Contender]]:
    """The study's own rules go by the titles that they have on the rest of the page."""
    titles = [baseline_title(document), RECOMMENDED] if document.search else [baseline_title(document)]
    titles += [rule.name + " (benchmark)" * rule.benchmark for rule in welfare.rules[len(titles) :]]
    return list(zip(titles, welfare.rules, strict=False))


def welfare_shares(document: Document) -> Block | None:
    if not (welfare := document.welfare):
        return None
    titles = list(shown_rules(document))
    rules = welfare.rules[: len(titles)]

    def row(stakes: tuple[Stake, ...]) -> tuple[str, list[Bar]]:
        name, people = stakes[0].name, stakes[0].people
        share = f" ({whole_percent(people / welfare.rows)} of people)" * (people >= SMALLEST_CELL)
        return name + share, [Bar(s.share, percent(s.share), interval(s.lowest, s.highest)) for s in stakes]

    divisions = {
        f"By {document.splits[0].name}": [rule.by_group for rule in rules],
        "By income": [rule.by_income for rule in rules],
    }
    panels = [
        (title, bars([row(each) for each in zip(*stakes, strict=True)], titles, "Share of welfare weight"))
        for title, stakes in divisions.items()
        if stakes[0]
    ]
    caption = (
        "Choosing whom to approve amounts to weighing some people’s welfare above others’. Where a share of that "
        "weight is above the share of people, each of them counts for more. The decisions do not settle the weights "
        "fully: the thin line is the range of shares that fit them, with the top tenth of scores taken as equally "
        "deserving. Trust a difference only where the ranges are apart."
    )
    return Block("welfare-shares", "Welfare weights", caption, panels)


def _contenders(document: Document, welfare: Welfare) -> Block:
    gap = gap_writer(document)
    columns: dict[str, Callable[[Contender], str]] = {
        "Accuracy": lambda rule: percent(rule.accuracy),
        "Approved": lambda rule: percent(rule.approval_rate),
        "Incentive gap": lambda rule: gap(rule.effort_gap),
        "Approval gap": lambda rule: percentage_points(rule.approval_gap),
        "Gap among the favourable": lambda rule: percentage_points(rule.true_positive_gap),
        "Gap among the unfavourable": lambda rule: percentage_points(rule.false_positive_gap),
        "Left to a lottery": lambda rule: percent(rule.lottery_share),
    }
    rows = [[name, *(write(rule) for write in columns.values())] for name, rule in _named(document, welfare)]
    caption = (
        f"By {document.splits[0].name}. Here an approval gap is the largest difference between two groups’ approval "
        "rates, in percentage points (pp): among everyone, then among those whose outcome was favourable, and "
        "unfavourable."
    )
    if any(rule.benchmark for rule in welfare.rules):
        caption += " A benchmark uses a person’s group to decide, which US credit rules forbid for protected classes."
    return Block("contenders", "The rules side by side", caption, table=table(["Rule", *columns], rows))


def _stakes(document: Document, welfare: Welfare) -> Block:
    by_rule = [(name, [*rule.by_group, *rule.by_income]) for name, rule in _named(document, welfare)]
    utility = like((stake.utility_change for _, stakes in by_rule for stake in stakes), signed=True)
    columns: dict[str, Callable[[Stake], str]] = {
        "People": lambda stake: count(stake.people),
        "Approved": lambda stake: percent(stake.approval_rate),
        "Newly approved": lambda stake: count(stake.gained),
        "Newly refused": lambda stake: count(stake.lost),
        "Change in utility": lambda stake: utility(stake.utility_change),
        "Share of welfare weight": lambda stake: percent(stake.share),
        "Its range": lambda stake: between(stake.lowest, stake.highest, percent),
    }

    def row(stake: Stake) -> Row:
        return [stake.name, *(write(stake) for write in columns.values())]

    caption = (
        f"Gains and losses are against {baseline_name(document)}, with its cut-off moved so that both approve as "
        f"many. The figures cover {count(welfare.rows)} rows. Utility: {welfare.utility}. The median loan is "
        f"{fixed(welfare.median_loan_to_income, 2)} times the borrower’s income."
    )
    if welfare.rows_without_utility:
        caption += f" Rows whose income gives no utility, and so are left out: {count(welfare.rows_without_utility)}."
    parts = [(name, [row(stake) for stake in stakes]) for name, stakes in by_rule]
    return Block(
        "by-income", "By group and by income", caption, table=Table(["Group or income", *columns], parts)
    )
