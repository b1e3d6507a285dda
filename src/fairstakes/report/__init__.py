"""The offline page, built from `results.json` alone."""
