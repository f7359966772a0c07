"""Run the two studies of the coverage paper."""
