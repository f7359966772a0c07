"""Diversity measures, on arrays."""
