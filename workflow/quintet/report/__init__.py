"""Turn stored results into words, tables, figures and pages."""
