"""Which rows are trained and tested on."""
