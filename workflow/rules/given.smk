rule import_predictions:
    """Store the user's predictions as training would have."""
    input:
        table=SETTINGS["predictions"],
        costs=SETTINGS["costs"] or [],
    output:
        about=AT.of("about.json"),
        folds=AT.of("folds.parquet"),
        predictions=AT.trained("predictions", pool="given", part="test", batch="all"),
        fits=AT.trained("fits", pool="given", part="test", batch="all"),
    log:
        AT.log("import/{dataset}"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        reading=asdict(STUDY.datasets[DATASETS[0]].reading),
        cost_time=SETTINGS["cost_time"],
        settings=STUDY.pick("folds", "seed"),
        code=fingerprint("import_predictions"),
    script:
        "../scripts/import_predictions.py"
