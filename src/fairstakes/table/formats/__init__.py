"""A reader for each kind of file or frame. Each gives a `Grid` of cells that have no meaning yet."""
