"""A later table against what a rule saved of its study."""
