"""From a table and its study to the rows, groups and assumptions that any rule is assessed on."""
