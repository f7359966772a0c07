# A model's files are no rule's output, because Snakemake removes outputs before a job and after
# a failure. The job replaces them together as its last step, and its record lists them.

BY_METRIC = {"metric": STUDY.fit_metric} | STUDY.own_code("metric")


rule race:
    """Try learners on growing samples and further splits, within the time budget."""
    input:
        reads("race", data=LAYOUT.of("data.parquet")),
    output:
        folds=LAYOUT.of("fit/folds.parquet"),
        held_out=LAYOUT.of("fit/held_out.parquet"),
        standings=LAYOUT.of("fit/standings.csv"),
        trials=LAYOUT.of("fit/trials.pkl"),
    log:
        LAYOUT.log("race/{dataset}"),
    conda:
        ENV
    threads: SETTINGS.fit_threads
    resources:
        mem_mb=sized(fitting_mb),
        runtime=fixed(10 + SETTINGS.time_budget / 50),
    params:
        pools=fit_pools,
        places=fit_folders,
        settings=SETTINGS.for_race(STUDY.fit_metric) | BY_METRIC,
        code=fingerprint("race"),
    script:
        "../scripts/race.py"


rule choose_members:
    input:
        reads(
            "choose_members",
            folds=rules.race.output.folds,
            held_out=rules.race.output.held_out,
            standings=rules.race.output.standings,
        ),
    output:
        LAYOUT.of("fit/choice.json"),
    log:
        LAYOUT.log("choose_members/{dataset}"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(1000),
        runtime=fixed(10),
    params:
        settings=STUDY.pick(*CHOOSING) | BY_METRIC,
        code=fingerprint("choose_members"),
    script:
        "../scripts/choose_members.py"


rule fit_model:
    """Train the members on all rows, compile them, and save the model."""
    input:
        reads(
            "fit_model",
            data=LAYOUT.of("data.parquet"),
            about=LAYOUT.of("about.json"),
            folds=rules.race.output.folds,
            trials=rules.race.output.trials,
            choice=rules.choose_members.output[0],
        ),
    output:
        vote=LAYOUT.of("fit/vote.json"),
        predictions=LAYOUT.of("fit/predictions.parquet"),
        leaderboard=LAYOUT.of("fit/leaderboard.csv"),
        race=LAYOUT.of("fit/race.csv"),
    log:
        LAYOUT.log("fit_model/{dataset}"),
    group:
        "finishing"
    conda:
        ENV
    threads: SETTINGS.fit_threads
    resources:
        mem_mb=sized(fitting_mb),
        runtime=fixed(10 + SETTINGS.time_budget / 50),
    params:
        pools=fit_pools,
        places=fit_folders,
        settings=STUDY.pick(*CHOOSING, *RULE_KEYS, "time_budget", "memory_limit_mb") | BY_METRIC,
        code=fingerprint("fit_model"),
    script:
        "../scripts/fit_model.py"


rule importance:
    input:
        reads("importance", vote=rules.fit_model.output.vote, race=rules.fit_model.output.race),
    output:
        importance=LAYOUT.of("fit/importance.csv"),
        effects=LAYOUT.of("fit/effects.csv"),
    log:
        LAYOUT.log("importance/{dataset}"),
    group:
        "finishing"
    conda:
        ENV
    resources:
        mem_mb=sized(fitting_mb),
        runtime=fixed(10),
    params:
        pools=fit_pools,
        places=fit_folders,
        time_budget=SETTINGS.time_budget,
        settings=STUDY.pick("positive"),
        code=fingerprint("importance"),
    script:
        "../scripts/importance.py"


rule model_page:
    input:
        reads(
            "model_page",
            about=LAYOUT.of("about.json"),
            folds=rules.race.output.folds,
            vote=rules.fit_model.output.vote,
            predictions=rules.fit_model.output.predictions,
            leaderboard=rules.fit_model.output.leaderboard,
            race=rules.fit_model.output.race,
            importance=rules.importance.output.importance,
            effects=rules.importance.output.effects,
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
