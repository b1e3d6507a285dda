"""A saved rule at work: deciding, advising, exporting and monitoring."""
