"""This package turns a table into a model, by a race of learners or by the two estimators."""
