"""The parts of the page that fold away. Each module gives a section's words, tables and charts."""
