"""A package, so that no installed one of the same name hides the oracles from the benchmarks."""
