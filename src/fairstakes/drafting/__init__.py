"""How `init` turns a table into a commented study."""
