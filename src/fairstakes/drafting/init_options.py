"""What the user tells `init` about the table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairstakes.errors import InputError
from fairstakes.estimate.limits import MOST_SPLITS
from fairstakes.table.opening import Field

_DECISION = re.compile("approv|accept|grant|decision|reject|declin|denied|deny|action.taken", re.IGNORECASE)


@dataclass(frozen=True)
class InitOptions:
    """The options of `fairstakes init` that name columns, labels and conditions."""

    group: Sequence[str]
    also: Sequence[str] = ()
    outcome: str | None = None
    favourable: Sequence[str] = ()
    unfavourable: Sequence[str] = ()
    today: str | None = None
    where: str | None = None
    income: str | None = None
    loan: str | None = None

    def __post_init__(self) -> None:
        if (self.income is None) != (self.loan is None):
            raise InputError("--income and --loan go together. Give both, or neither.")
        if not self.group:
            raise InputError("--group is required. Name the column whose groups are to be compared.")
        if not self.outcome and (self.favourable or self.unfavourable or not self.today):
            raise InputError(
                "--outcome is required. Name the column that says how it turned out; or, to audit today's "
                "score with no outcome, give --today and no --favourable."
            )
        if len(self.splits) > MOST_SPLITS:
            raise InputError(f"--also: a study may have {MOST_SPLITS} splits, counting --group. Give fewer.")
        for option, values in ("--group", self.group), ("--also", self.also):
            if listed := [value for value in values if re.fullmatch(r"\w+(,\w+)+", value)]:
                raise InputError(f"{option} {listed[0]}: for several columns, repeat {option} for each.")

    @property
    def outcome_is_a_decision(self) -> bool:
        """Whether the outcome seems to be what the lender decided, and not how a loan turned out."""
        return bool(_DECISION.search(" ".join([self.outcome or "", *self.favourable])))

    @property
    def splits(self) -> list[tuple[str, ...]]:
        """The values that each split crosses."""
        return list(dict.fromkeys([tuple(dict.fromkeys(self.group)), *((value,) for value in self.also)]))

    @property
    def fields(self) -> dict[str, Field]:
        """The values that cannot be features."""
        fields = {}
        if self.outcome:
            fields["--outcome"] = Field(self.outcome, "label" if self.favourable else "number", "--outcome")
        for option, values in ("--also", self.also), ("--group", self.group):
            fields |= {f"--group {value}": Field(value, "label", option) for value in values}
        if self.today:
            fields["--today"] = Field(self.today, "number", "--today")
        return fields

    @property
    def numbers(self) -> dict[str, Field]:
        """The values that are read as numbers."""
        amounts = {"--income": self.income, "--loan": self.loan}
        fields = {option: Field(value, "number", option) for option, value in amounts.items() if value}
        return fields | {option: field for option, field in self.fields.items() if field.kind == "number"}
