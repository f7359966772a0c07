"""Words, tables, figures and pages, from stored results."""
