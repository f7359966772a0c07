"""Read a file into a table of cells."""
