"""Arithmetic on predictions: measures, search, selectors, combiners, metrics and intervals."""

from functools import partial

from quintet.migrations import moved

__getattr__ = partial(moved, __name__)
