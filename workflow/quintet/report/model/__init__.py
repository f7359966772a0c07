"""What is said of one model: when it is fitted, evaluated, checked or compared."""
