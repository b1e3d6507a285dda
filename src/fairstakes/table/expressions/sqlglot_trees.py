"""sqlglot, set up to read a DuckDB expression as it is written."""

import sys
import threading
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.parsers.duckdb import DuckDBParser
from sqlglot.tokenizer_core import Token, TokenType

# Any other word is a name, even if it is a keyword elsewhere in SQL: a column may be called "use" or "map".
_KEYWORDS = {
    *("and", "or", "not", "in", "between", "like", "ilike", "escape", "is", "isnull", "notnull", "distinct"),
    *("case", "when", "then", "else", "end", "null", "true", "false", "as", "from", "for", "select", "where"),
}
_BEFORE_TYPE = (TokenType.ALIAS, TokenType.DCOLON)
_AFTER_INTERVAL = (TokenType.NUMBER, TokenType.L_PAREN)
_STACK = threading.Lock()


class _Parser(DuckDBParser):
    """Leaves each function under the name that was written, except those with a syntax of their own."""

    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: DuckDBParser.FUNCTION_PARSERS[name]
        for name in ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        "CASE": DuckDBParser.NO_PAREN_FUNCTION_PARSERS["CASE"]
    }


def sqlglot_trees(text: str, depth: int) -> list[Any]:
    """A tree for each statement in the text, in which brackets may nest this deep."""
    dialect, text = DuckDB(), f"SELECT {text}"
    tokens = dialect.tokenize(text)
    for before, token, after in zip(tokens, tokens[1:], [*tokens[2:], tokens[0]], strict=False):
        if text[token.start : token.end + 1].isidentifier() and _is_name(before, token, after):
            token.token_type = TokenType.VAR
    with _STACK:
        limit = sys.getrecursionlimit()
        # sqlglot goes about thirty calls deeper for each bracket.
        sys.setrecursionlimit(limit + 40 * depth)
        try:
            trees = _Parser(dialect=dialect).parse(tokens[1:], text)
        finally:
            sys.setrecursionlimit(limit)
    return [tree for tree in trees if tree is not None and not isinstance(tree, exp.Semicolon)]


def _is_name(before: Token, token: Token, after: Token) -> bool:
    if before.token_type in _BEFORE_TYPE or after.token_type == TokenType.STRING:
        return False
    if token.token_type == TokenType.INTERVAL:
        return after.token_type not in _AFTER_INTERVAL
    return token.text.lower() not in _KEYWORDS
