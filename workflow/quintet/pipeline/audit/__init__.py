"""Recording what a study was, and checking it afterwards."""
