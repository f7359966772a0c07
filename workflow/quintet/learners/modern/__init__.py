"""This package holds the `modern` pool's classifiers, which read numbers, categories and dates."""
