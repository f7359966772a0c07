BOARD = STUDY.config["checkerboard"]


rule make_board:
    input:
        reads("make_board"),
    output:
        points=LAYOUT.file("checkerboard/board.parquet"),
        data=LAYOUT.file("checkerboard/data.parquet"),
    log:
        LAYOUT.log("make_board"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        design={key: BOARD[key] for key in ("points", "side", "angle", "noise")},
        seed=SETTINGS.seed,
        code=fingerprint("make_board"),
    script:
        "../scripts/make_board.py"


rule train_classifiers:
    input:
        reads(
            "train_classifiers",
            data=board_data(),
            after=LAYOUT.file(f"pools/{STUDY.coverage_pool.name}.json"),
        ),
    output:
        LAYOUT.file("checkerboard/classifiers-{batch}.parquet"),
    log:
        LAYOUT.log("train_classifiers/{batch}"),
    conda:
        ENV
    resources:
        mem_mb=fixed(1000 + SETTINGS.memory_limit_mb),
        runtime=fixed(120),
    params:
        pool=lambda wildcards: STUDY.coverage_pool.content,
        places=lambda wildcards: STUDY.coverage_pool.folders,
        limits=STUDY.pick(*LIMITS),
        code=fingerprint("train_classifiers"),
    script:
        "../scripts/train_classifiers.py"


CLASSIFIERS = expand(rules.train_classifiers.output[0], batch=classifier_batches())


rule score_ensembles:
    input:
        reads("score_ensembles", classifiers=CLASSIFIERS),
    output:
        LAYOUT.file("checkerboard/ensembles.parquet"),
    log:
        LAYOUT.log("score_ensembles"),
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        design={key: BOARD[key] for key in ("ensembles", "sizes")},
        seed=SETTINGS.seed,
        code=fingerprint("score_ensembles"),
    script:
        "../scripts/score_ensembles.py"


rule checkerboard_tables:
    input:
        reads("checkerboard_tables", ensembles=rules.score_ensembles.output[0]),
    output:
        **{
            name: shown(path, "Checkerboard study", "table")
            for name, path in tables(
                [*outputs.CHECKERBOARD_TABLES, "claims"], "checkerboard/"
            ).items()
        },
    log:
        LAYOUT.log("checkerboard_tables"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        code=fingerprint("checkerboard_tables"),
    script:
        "../scripts/checkerboard_tables.py"


rule checkerboard_figures:
    input:
        reads(
            "checkerboard_figures",
            **tables(outputs.CHECKERBOARD_TABLES, "checkerboard/"),
            ensembles=rules.score_ensembles.output[0],
            points=[] if BOARD["dataset"] else rules.make_board.output.points,
        ),
    output:
        figures(
            outputs.CHECKERBOARD_FIGURES, "Checkerboard study", "coverage_figure", "checkerboard/"
        ),
    log:
        LAYOUT.log("checkerboard_figures"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        code=fingerprint("checkerboard_figures"),
    script:
        "../scripts/checkerboard_figures.py"


rule grow_ensembles:
    input:
        reads(
            "grow_ensembles",
            data=LAYOUT.of("data.parquet"),
            after=LAYOUT.file(f"pools/{STUDY.coverage_pool.name}.json"),
        ),
    output:
        LAYOUT.of("growth.parquet"),
    log:
        LAYOUT.log("grow_ensembles/{dataset}"),
    conda:
        ENV
    resources:
        mem_mb=fixed(1000 + SETTINGS.memory_limit_mb),
        runtime=fixed(120),
    params:
        design=STUDY.config["growth"],
        pool=lambda wildcards: STUDY.coverage_pool.content,
        places=lambda wildcards: STUDY.coverage_pool.folders,
        limits=STUDY.pick(*LIMITS),
        code=fingerprint("grow_ensembles"),
    script:
        "../scripts/grow_ensembles.py"


rule growth_tables:
    input:
        reads("growth_tables", growth=of_each("growth.parquet")),
    output:
        **tables(["runs", "gains", "claims", "skipped"], "growth/"),
    log:
        LAYOUT.log("growth_tables"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        names=DATASETS,
        on_failure=SETTINGS.on_failure,
        code=fingerprint("growth_tables"),
    script:
        "../scripts/growth_tables.py"


rule growth_figures:
    input:
        reads("growth_figures", gains=LAYOUT.table("growth/gains")),
    output:
        figures(outputs.GROWTH_FIGURES, "Growth study", "coverage_figure", "growth/"),
    log:
        LAYOUT.log("growth_figures"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        code=fingerprint("growth_figures"),
    script:
        "../scripts/growth_figures.py"
