"""Draw figures from the studies' tables."""
