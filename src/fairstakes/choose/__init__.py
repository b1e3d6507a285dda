"""From a target to one rule: a path of rules is traced, each is assessed, and one is chosen."""
