"""The drift study: how the selectors' ensembles fare as the data change."""
