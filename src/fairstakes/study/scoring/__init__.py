"""The saved rule: making it, and deciding with it."""
