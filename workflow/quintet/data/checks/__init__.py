"""Find what would mislead a model or reveal its rows, and check that new rows fit it."""
