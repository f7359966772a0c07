"""Build, save, load and monitor a model, and answer rows with it."""
