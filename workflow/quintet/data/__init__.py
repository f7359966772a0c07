"""Fetch, read and split data sets."""
