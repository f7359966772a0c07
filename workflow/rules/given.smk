def given_files(wildcards):
    entry = STUDY.datasets[wildcards.dataset]
    return {"predictions": entry.source.source, "costs": entry.costs}


def given_paths(wildcards):
    return [path for path in given_files(wildcards).values() if path]


rule import_predictions:
    """Store the user's predictions as training would have."""
    input:
        reads("import_predictions", after=lambda wildcards: awaited(given_paths(wildcards))),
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
        files=given_files,
        data=lambda wildcards: list(map(digest, given_paths(wildcards))),
        reading=lambda wildcards: asdict(STUDY.datasets[wildcards.dataset].reading),
        cost_time=SETTINGS.cost_time,
        settings=STUDY.pick("folds", "seed", "repeats"),
        code=fingerprint("import_predictions"),
    script:
        "../scripts/import_predictions.py"
