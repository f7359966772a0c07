rule fetch_dataset:
    """Find or download a file. The download is no output, so Snakemake never deletes it."""
    input:
        reads("fetch_dataset", after=lambda wildcards: awaited(watched_files(wildcards.dataset))),
    output:
        LAYOUT.of("source.json"),
    log:
        LAYOUT.log("fetch/{dataset}"),
    wildcard_constraints:
        dataset=r"[^/~]+",
    priority: 50
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(1000),
        runtime=fixed(60),
    params:
        source=lambda wildcards: asdict(STUDY.datasets[wildcards.dataset].source),
        data=lambda wildcards: list(map(digest, watched_files(wildcards.dataset))),
        code=fingerprint("fetch"),
    script:
        "../scripts/fetch.py"


rule prepare:
    input:
        reads("prepare", source=LAYOUT.of("source.json")),
    output:
        data=LAYOUT.of("data.parquet"),
        about=LAYOUT.of("about.json"),
    log:
        LAYOUT.log("prepare/{dataset}"),
    wildcard_constraints:
        dataset=r"[^/~]+",
    priority: 50  # all data is read before hours go into training
    group:
        READING_GROUP
    localrule: READ_HERE
    conda:
        ENV
    resources:
        mem_mb=reading_mb,
        runtime=fixed(60),
    params:
        reading=lambda wildcards: asdict(STUDY.datasets[wildcards.dataset].reading),
        places=lambda wildcards: asdict(STUDY.datasets[wildcards.dataset].source),
        code=fingerprint("prepare"),
    script:
        "../scripts/prepare.py"


rule split:
    input:
        reads("split", data=LAYOUT.of("data.parquet"), task=task_receipt),
    output:
        LAYOUT.of("folds.parquet"),
    log:
        LAYOUT.log("split/{dataset}"),
    wildcard_constraints:
        dataset=r"[^/~]+",
    group:
        READING_GROUP
    localrule: READ_HERE
    conda:
        ENV
    resources:
        mem_mb=reading_mb,
        runtime=fixed(10),
    params:
        settings=STUDY.pick("folds", "seed", "repeats"),
        code=fingerprint("split"),
    script:
        "../scripts/split.py"


rule split_inner:
    input:
        reads("split_inner", folds=LAYOUT.of("folds.parquet")),
    output:
        LAYOUT.of("inner.parquet"),
    log:
        LAYOUT.log("split_inner/{dataset}"),
    group:
        READING_GROUP
    localrule: READ_HERE
    conda:
        ENV
    resources:
        mem_mb=reading_mb,
        runtime=fixed(10),
    params:
        settings=STUDY.pick("inner_folds", "seed"),
        code=fingerprint("split_inner"),
    script:
        "../scripts/split_inner.py"


rule perturb:
    """A copy of a data set with label noise or missing values, on the same folds."""
    input:
        reads(
            "perturb",
            data=LAYOUT.of("data.parquet"),
            about=LAYOUT.of("about.json"),
            folds=LAYOUT.of("folds.parquet"),
        ),
    output:
        data=LAYOUT.of("data.parquet", "{dataset}~{kind}-{rate}"),
        about=LAYOUT.of("about.json", "{dataset}~{kind}-{rate}"),
        folds=LAYOUT.of("folds.parquet", "{dataset}~{kind}-{rate}"),
    log:
        LAYOUT.log("perturb/{dataset}~{kind}-{rate}"),
    localrule: READ_HERE
    conda:
        ENV
    resources:
        mem_mb=reading_mb,
        runtime=fixed(60),
    params:
        seed=SETTINGS.seed,
        code=fingerprint("perturb"),
    script:
        "../scripts/perturb.py"
