"""This package searches combinations of learners, exactly or locally, on arrays."""
