rule check_pool:
    """Construct each learner once, so that a mistake in a pool stops the study early."""
    output:
        AT.file("pools/{pool}.json"),
    log:
        AT.log("check_pool/{pool}"),
    priority: 100
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(1000),
        runtime=fixed(10),
    params:
        learners=pool_learners,
        own_code=lambda wildcards: POOLS[wildcards.pool].code,
    script:
        "../scripts/check_pool.py"


rule train:
    """One pool on a batch of folds: predictions for the test rows, or for selection."""
    input:
        data=AT.of("data.parquet"),
        about=AT.of("about.json"),
        folds=AT.of("folds.parquet"),
        pool=AT.file("pools/{pool}.json"),
    output:
        predictions=AT.trained("predictions"),
        fits=AT.trained("fits"),
    log:
        AT.log("train/{dataset}/{pool}/{part}-{batch}"),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=sized(training_mb),
        runtime=sized(training_minutes),
    params:
        folds=lambda wildcards: STUDY.batches[wildcards.batch],
        inner_folds=lambda wildcards: SETTINGS["inner_folds"] if wildcards.part == "nested" else 0,
        limits=STUDY.pick(*LIMITS),
        code=fingerprint("train"),
    script:
        "../scripts/train.py"
