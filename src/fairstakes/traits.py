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


def words_of(text: str) -> set[str]:
    """The words of a name, whether it is in snake case or camel case."""
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)}


def protected_trait(text: str) -> str | None:
    """The trait that a column's name, or an expression, seems to speak of."""
    words = words_of(text)
    if words & {"account", "loan", "line", "trade", "housing", "property", "file", "credit", "vehicle"}:
        words.discard("age")
    if words & {"length", "years", "months", "tenure", "bank", "customer"}:
        words.discard("relationship")
    if words & {"collar", "list", "listed", "box", "goods"}:
        words -= {"black", "white"}
    if words - {"is", "years"} == {"old"}:
        return "age"
    return next((trait for trait, signs in _WORDS.items() if words & set(signs.split())), None)
