"""Where a data set's file comes from."""
