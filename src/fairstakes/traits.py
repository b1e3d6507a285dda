"""Guessing from a name that a column holds a trait that lending law protects."""

import re

_WORDS = {
    "sex": "sex gender male female woman women",
    "race": "race racial minority colour color black white nonwhite asian caucasian african",
    "ethnicity": "ethnicity ethnic hispanic hispan hisp latino latina",
    "national origin": "origin nationality country citizenship citizen western birthplace immigrant foreign",
    "marital status": "marital marriage married spouse relationship divorced widowed",
    "religion": "religion religious",
    "disability": "disability disabled",
    "age": "age dob birth birthdate elderly",
}
# Words that speak of no person when one of the others stands beside them, as in "account_age".
_OTHER_SENSES = {
    "age": "account loan line trade housing property file credit vehicle car business",
    "relationship": "length years months tenure bank customer",
    "black white": "collar list listed box goods",
    "colour color": "car vehicle card",
    "origin foreign country": "loan lead channel application transaction transactions currency card vehicle car",
}


def words_in_order(text: str) -> list[str]:
    """The words and numbers of a name, in lower case, whether it is in snake case or camel case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+[a-z]?(?![a-z])|\d+", text)]


def words_of(text: str) -> set[str]:
    return {word for word in words_in_order(text) if word.isalpha()}


def protected_trait(text: str) -> str | None:
    """The trait that a column's name, or an expression, seems to speak of."""
    words = words_of(text)
    for signs, others in _OTHER_SENSES.items():
        if words & set(others.split()):
            words -= set(signs.split())
    if words - {"is", "years"} == {"old"}:
        return "age"
    return next((trait for trait, signs in _WORDS.items() if words & set(signs.split())), None)
