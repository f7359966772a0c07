"""Report on one model when it is fitted, evaluated, checked or compared."""
