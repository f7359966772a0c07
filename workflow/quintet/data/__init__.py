"""Fetching, reading and splitting data sets."""
