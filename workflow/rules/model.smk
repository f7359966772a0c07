rule save_model:
    """The output says what was saved. As in `fit.smk`, the model's own files are no outputs."""
    input:
        reads(
            "save_model",
            **STORED,
            about=LAYOUT.of("about.json"),
            after=[LAYOUT.file(f"pools/{pool}.json") for pool in STUDY.pools],
            recommendation=LAYOUT.of("recommendation.parquet"),
        ),
    output:
        LAYOUT.of("model.json"),
    log:
        LAYOUT.log("save_model/{dataset}"),
    conda:
        ENV
    resources:
        mem_mb=sized(training_mb),
        runtime=sized(analysis_minutes),
    params:
        pools=lambda wildcards: [pool.content for pool in STUDY.pools.values()],
        places=lambda wildcards: [pool.folders for pool in STUDY.pools.values()],
        settings=STUDY.pick(*SELECTING, "model_selector", "model_combiner", "validation"),
        code=fingerprint("save_model"),
    script:
        "../scripts/save_model.py"
