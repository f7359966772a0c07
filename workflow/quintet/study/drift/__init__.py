"""Study how the selectors' ensembles fare as the data drift."""
