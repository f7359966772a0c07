"""Pools of base learners, and training them under supervision."""
