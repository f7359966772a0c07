"""This package computes on predictions: measures, search, selectors, combiners and metrics."""

from functools import partial

from quintet.migrations.pickles import resolve_moved_class

__getattr__ = partial(
    resolve_moved_class, "quintet.ensemble.combination"
)  # where older pickles look
