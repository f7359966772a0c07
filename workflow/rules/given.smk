GIVEN = [path for path in (SETTINGS.predictions, SETTINGS.costs) if path]


rule import_predictions:
    """Store the user's predictions as training would have."""
    input:
        reads("import_predictions", after=awaited(GIVEN)),
    output:
        about=LAYOUT.of("about.json"),
        folds=LAYOUT.of("folds.parquet"),
        predictions=LAYOUT.trained("predictions", pool="given", part="test", batch="all"),
        fits=LAYOUT.trained("fits", pool="given", part="test", batch="all"),
    log:
        LAYOUT.log("import/{dataset}"),
    localrule: READ_HERE
    conda:
        ENV
    resources:
        mem_mb=reading_mb,
        runtime=fixed(30),
    params:
        files=STUDY.pick("predictions", "costs"),
        data=lambda wildcards: list(map(digest, GIVEN)),
        reading=lambda wildcards: asdict(STUDY.datasets[wildcards.dataset].reading),
        cost_time=SETTINGS.cost_time,
        settings=STUDY.pick("folds", "seed", "repeats"),
        code=fingerprint("import_predictions"),
    script:
        "../scripts/import_predictions.py"
