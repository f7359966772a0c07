rule fetch:
    """Download every data set, and train nothing."""
    input:
        [] if SETTINGS.predictions else of_each("source.json"),
    localrule: True


rule model:
    """Refit each data set's recommended ensemble on all rows, and save it."""
    input:
        models,
    localrule: True


rule fit:
    """Build the best model of each data set that the time budget allows."""
    input:
        fits,
    localrule: True


rule sweeps:
    input:
        SWEEPS,
    localrule: True


rule checkerboard:
    input:
        CHECKERBOARD,
    localrule: True


rule growth:
    input:
        GROWTH,
    localrule: True


rule drift:
    input:
        DRIFT,
    localrule: True
