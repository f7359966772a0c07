# A model's files are no rule's output, because Snakemake removes outputs before a job and after
# a failure. The job replaces them together as its last step, and its record lists them.


rule fit_model:
    """Race learners within the time budget, blend the best few, and save the model."""
    input:
        reads("fit_model", data=LAYOUT.of("data.parquet"), about=LAYOUT.of("about.json")),
    output:
        folds=LAYOUT.of("fit/folds.parquet"),
        predictions=LAYOUT.of("fit/predictions.parquet"),
        leaderboard=LAYOUT.of("fit/leaderboard.csv"),
        race=LAYOUT.of("fit/race.csv"),
        importance=LAYOUT.of("fit/importance.csv"),
    log:
        LAYOUT.log("fit_model/{dataset}"),
    conda:
        ENV
    threads: SETTINGS.fit_threads
    resources:
        mem_mb=sized(fitting_mb),
        runtime=fixed(10 + SETTINGS.time_budget / 50),
    params:
        pools=lambda wildcards: [pool.content for pool in STUDY.fit_pools],
        places=lambda wildcards: [pool.folders for pool in STUDY.fit_pools],
        settings=STUDY.pick(*FITTING) | {"metric": STUDY.fit_metric} | STUDY.own_code("metric"),
        code=fingerprint("fit_model"),
    script:
        "../scripts/fit_model.py"


rule model_page:
    input:
        reads(
            "model_page",
            about=LAYOUT.of("about.json"),
            folds=LAYOUT.of("fit/folds.parquet"),
            predictions=LAYOUT.of("fit/predictions.parquet"),
            leaderboard=LAYOUT.of("fit/leaderboard.csv"),
            race=LAYOUT.of("fit/race.csv"),
            importance=LAYOUT.of("fit/importance.csv"),
        ),
    output:
        summary=LAYOUT.of("fit/summary.txt"),
    log:
        LAYOUT.log("model_page/{dataset}"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(1000),
        runtime=fixed(10),
    params:
        templates=checksums("workflow/report/*.j2"),
        code=fingerprint("model_page"),
    script:
        "../scripts/model_page.py"
