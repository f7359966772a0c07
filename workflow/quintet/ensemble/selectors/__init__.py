"""Selectors: rules that choose an ensemble from validation predictions."""
