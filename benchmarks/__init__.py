"""Side-by-side timings. `python -m benchmarks [SUITE ...]` runs them and rewrites docs/benchmarks.md."""
