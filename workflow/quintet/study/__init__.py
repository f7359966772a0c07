"""Run the papers' experiments, each in a package of its own."""
