rule fetch_dataset:
    """Find or download a file. The download is no output, so Snakemake never deletes it."""
    input:
        watched_files,
    output:
        AT.of("source.json"),
    log:
        AT.log("fetch/{dataset}"),
    wildcard_constraints:
        dataset=r"[^/~]+",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(1000),
        runtime=fixed(60),
    params:
        source=lambda wildcards: asdict(STUDY.datasets[wildcards.dataset].source),
    script:
        "../scripts/fetch.py"


rule prepare:
    input:
        AT.of("source.json"),
    output:
        data=AT.of("data.parquet"),
        about=AT.of("about.json"),
    log:
        AT.log("prepare/{dataset}"),
    wildcard_constraints:
        dataset=r"[^/~]+",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        reading=lambda wildcards: asdict(STUDY.datasets[wildcards.dataset].reading),
        code=fingerprint("prepare"),
    script:
        "../scripts/prepare.py"


rule split:
    input:
        AT.of("data.parquet"),
    output:
        AT.of("folds.parquet"),
    log:
        AT.log("split/{dataset}"),
    wildcard_constraints:
        dataset=r"[^/~]+",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(1000),
        runtime=fixed(10),
    params:
        settings=STUDY.pick("folds", "seed"),
        code=fingerprint("split"),
    script:
        "../scripts/split.py"


rule perturb:
    """A copy of a data set with label noise or missing values, on the same folds."""
    input:
        data=AT.of("data.parquet"),
        about=AT.of("about.json"),
        folds=AT.of("folds.parquet"),
    output:
        data=AT.of("data.parquet", "{dataset}~{kind}-{rate}"),
        about=AT.of("about.json", "{dataset}~{kind}-{rate}"),
        folds=AT.of("folds.parquet", "{dataset}~{kind}-{rate}"),
    log:
        AT.log("perturb/{dataset}~{kind}-{rate}"),
    wildcard_constraints:
        kind="noise|missing",
        rate=r"[\d.e-]+",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        seed=SETTINGS["seed"],
        code=fingerprint("perturb"),
    script:
        "../scripts/perturb.py"
