"""This package computes on predictions: measures, search, selectors, combiners and metrics."""

from functools import partial

from quintet.migrations.pickles import class_in

__getattr__ = partial(class_in, "quintet.ensemble.combination")  # where older pickles look
