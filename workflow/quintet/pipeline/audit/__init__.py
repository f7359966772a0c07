"""Record what a study was, and check it afterwards."""
