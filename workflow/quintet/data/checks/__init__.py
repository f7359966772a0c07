"""What would mislead a model or give its rows away, and whether new rows fit it."""
