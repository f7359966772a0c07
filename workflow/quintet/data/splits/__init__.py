"""Decide which rows are trained and tested on."""
