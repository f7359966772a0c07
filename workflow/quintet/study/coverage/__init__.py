"""The two studies of the coverage paper."""
