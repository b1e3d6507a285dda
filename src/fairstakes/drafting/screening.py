"""What a column's name and labels say against it: it names a person, a place, a date or a protected trait."""

import re

from fairstakes.drafting.column_labels import Labels
from fairstakes.table.dates import LOOKS_LIKE_DATE
from fairstakes.traits import protected_trait, words_of

AFTERWARDS = "likely known only after the decision"
_BY_NAME = {
    "a personal detail": "ssn surname firstname lastname iban",
    "likely a sampling weight; see data.weight": "fnlwgt wgt pwgtp",
    "about a place, which can stand in for race": "zip zipcode postcode postal tract county msa fips "
    "state city address latitude longitude neighborhood neighbourhood",
    AFTERWARDS: "denial purchaser recoveries chargeoff writeoff pymnt",
}
# One word of each names a figure of the loan's own repayment, such as "paid_principal".
_REPAYMENT = (
    {"paid", "repaid", "rec", "received", "out", "outstanding"},
    {"principal", "prncp", "interest", "int", "total", "fee", "fees"},
)
# "months_at_address" measures time, "county_court_judgments" counts events, and "account_state" is no place.
_OTHER_SENSES = {"years", "months", "days", "time", "count", "judgments", "judgements", "verified", "match"}
_OTHER_SENSES |= {"prior", "previous", "past", "changes"}
_HAVE_A_STATE = {"account", "loan", "verification", "employment", "pension", "benefit", "benefits"}
_DATE_WORDS = {"date", "dt", "d", "opened", "applied", "issued", "vintage", "period"}
_YEAR_WORDS = {"year", "activity", "application", "issue", "origination", "vintage", "fiscal"}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SHORT_DATE = re.compile(
    rf"(?i)(\d\d?[-/ ]?)?{_MONTH}[-/ ]?(\d\d|\d{{4}})([: ].*)?|\d\d?/\d\d?/\d\d|\d\d?/\d{{4}}"
    r"|(19|20)\d\d([-/m]?(0[1-9]|1[0-2])([0-3]\d)?|[- ]?q[1-4])"
)


def reason_from_name(name: str) -> str | None:
    words = words_of(name)
    if (trait := protected_trait(name)) not in (None, "age"):
        return f"likely a protected trait ({trait})"
    if words in ({"weight"}, {"sample", "weight"}, {"sampling", "weight"}):
        words = {"wgt"}
    if "name" in words and words <= {"name", "first", "last", "full", "given", "applicant", "customer"}:
        words = {"surname"}
    if all(words & signs for signs in _REPAYMENT) and not words & {"debt", "income", "accounts", "tax"}:
        words.add("pymnt")
    if words & _HAVE_A_STATE:
        words.discard("state")
    named = (reason for reason, signs in _BY_NAME.items() if words & set(signs.split()))
    return None if words & _OTHER_SENSES else next(named, None)


def reason_from_labels(name: str, labels: Labels) -> str | None:
    if not labels.names:
        return "empty"
    if len(labels.names) == 1 and not labels.blank.any():
        return "the same in every row"
    if _holds_dates(name, labels):
        return "a date; a condition on it can be the holdout, and date_diff('month', ..., ...) a feature"
    common = labels.names[:20]
    traits = [trait for label in common if (trait := protected_trait(label))]
    if len(traits) >= max(2, len(common) / 3):
        return f"likely a protected trait ({max(traits, key=traits.count)})"
    return None


def _holds_dates(name: str, labels: Labels) -> bool:
    words, names = words_of(name), labels.names
    # Labels from all through the column, since the commonest may be placeholders.
    names = names[:: len(names) // 200 + 1]

    def mostly(pattern: str | re.Pattern[str]) -> bool:
        return sum(bool(re.fullmatch(pattern, label)) for label in names) >= max(
            0.9 * len(names) - 1, 0.6 * len(names)
        )

    if "year" in words and words <= _YEAR_WORDS:
        return mostly(r"(19|20)\d\d")
    # A spreadsheet counts days from 1900, so that 40,000 is in 2009 and 49,999 in 2036.
    if words & _DATE_WORDS and mostly(r"[2-5]\d{4}(\.\d+)?"):
        return True
    serial = len(names) >= 20 and all(re.fullmatch(r"4\d{4}", label) for label in labels.names)
    return serial or mostly(LOOKS_LIKE_DATE) or mostly(_SHORT_DATE)
