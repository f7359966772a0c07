"""Find or download the file of a data set."""
