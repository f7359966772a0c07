rule save_model:
    input:
        unpack(stored),
        data=AT.of("data.parquet"),
        pools=[AT.file(f"pools/{pool}.json") for pool in STUDY.pools],
        recommendation=AT.of("recommendation.parquet"),
    output:
        model=AT.file("models/{dataset}/model.pkl"),
        card=AT.file("models/{dataset}/card.json"),
    log:
        AT.log("save_model/{dataset}"),
    conda:
        ENV
    resources:
        mem_mb=sized(training_mb),
        runtime=sized(analysis_minutes),
    params:
        settings=STUDY.pick(*EVALUATING, "validation"),
        code=fingerprint("save_model"),
    script:
        "../scripts/save_model.py"
