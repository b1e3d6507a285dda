"""Writing a saved rule out as SQL or as a workbook."""

from pathlib import Path

from fairstakes.errors import InputError
from fairstakes.outputs import replacing
from fairstakes.production.saved import load_rule


def export_rule(rule_path: Path, out: Path, **sql_options: str) -> str:
    """Writes the file that the suffix of `out` asks for, and returns what it holds, in words."""
    suffix = out.suffix.lower()
    if suffix not in (".sql", ".xlsx"):
        raise InputError(
            f"{out}: a rule is exported as SQL or as a workbook. End the name with .sql or .xlsx."
        )
    if suffix == ".xlsx" and sql_options:
        raise InputError(f"--{next(iter(sql_options))} is for SQL. Leave it out, or end the name with .sql.")
    rule = load_rule(rule_path)
    with replacing([out], [rule_path]) as (draft,):
        if suffix == ".sql":
            draft.write_text(rule.to_sql(**sql_options) + "\n", encoding="utf-8", newline="\n")
            return "a SELECT that gives each applicant's score, decision and reasons"
        from fairstakes.production.spreadsheet import results_of, write_workbook

        results = results_of(rule, rule_path.with_name("results.json"))
        write_workbook(rule, results, draft)
    if results:
        return "the points table and the figures of the report"
    return "the points table and the rule's promise. For the report's figures, put its results.json beside the rule"
