"""This package reads pools of base learners, and trains them under supervision."""
