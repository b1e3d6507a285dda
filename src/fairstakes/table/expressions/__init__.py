"""SQL expressions: parsed by sqlglot, given types, and written out for DuckDB or a warehouse."""
