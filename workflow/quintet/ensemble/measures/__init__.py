"""This package computes diversity measures on arrays."""
