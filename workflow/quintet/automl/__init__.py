"""From a table to a model: the race of learners, and the two estimators."""
