"""Run a compiled model and time any model, without loading scikit-learn."""
