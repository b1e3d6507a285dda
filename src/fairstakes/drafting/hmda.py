"""What the fields of the public US Home Mortgage Disclosure Act files mean, where their values cannot show it."""

import re
from collections.abc import Collection

_AFTER_THE_DECISION = re.compile(
    "action_taken|purchaser_type|preapproval|interest_rate|rate_spread|hoepa_status|total_loan_costs"
    r"|total_points_and_fees|origination_charges|discount_points|lender_credits|denial_reason_\d"
)
_CODED = re.compile(
    "loan_type|loan_purpose|lien_status|reverse_mortgage|open_end_line_of_credit|business_or_commercial_purpose"
    "|negative_amortization|interest_only_payment|balloon_payment|other_nonamortizing_features"
    r"|construction_method|occupancy_type|manufactured_home_\w+|(co_)?applicant_credit_score_type"
    r"|submission_of_application|initially_payable_to_institution|aus_\d"
)
# Not provided, not applicable, and no co-applicant.
_NO_ANSWER = {
    "sex": ["3", "4", "5"],
    "ethnicity_1": ["3", "4", "5"],
    "race_1": ["6", "7", "8"],
    "age": ["8888", "9999"],
}


def is_hmda(names: Collection[str]) -> bool:
    return "action_taken" in map(_field, names)


def follows_the_decision(name: str) -> bool:
    """Whether the field is reported only for some actions, so that its value tells which was taken."""
    return bool(_AFTER_THE_DECISION.fullmatch(_field(name)))


def is_coded(name: str) -> bool:
    """Whether the field's numbers are labels. Among them, 1111 says that the lender is exempt."""
    return bool(_CODED.fullmatch(_field(name)))


def unknown_groups(name: str) -> list[str]:
    match = re.fullmatch(r"(?:co_)?applicant_(\w+)", _field(name))
    return _NO_ANSWER.get(match[1], []) if match else []


def denials(name: str, favourable: Collection[str]) -> list[str]:
    """The actions that count against the favourable ones.

    A request for preapproval ends in 7 if denied and 8 if approved. Counting one without the other would bias
    the approval rates.
    """
    codes = ["3", "7"] if "8" in favourable else ["3"]
    return [code for code in codes if code not in favourable] if _field(name) == "action_taken" else []


def _field(name: str) -> str:
    return re.sub(r"[- ]", "_", name.lower())
