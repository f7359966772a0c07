"""The papers' experiments, a package each."""
