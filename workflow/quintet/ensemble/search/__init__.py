"""Exact and local search over combinations of learners, on arrays."""
