"""From assessed rules to the aggregates of `results.json`, none of which describes fewer than ten people."""
