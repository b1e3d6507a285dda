"""From plain tables to pictures."""
