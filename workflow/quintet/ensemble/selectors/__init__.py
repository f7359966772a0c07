"""Selectors choose an ensemble from validation predictions."""
