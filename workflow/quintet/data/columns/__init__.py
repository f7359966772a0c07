"""Infer how each column of a table is read, and read its cells that way."""
