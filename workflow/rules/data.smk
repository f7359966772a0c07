rule fetch_dataset:
    """Find or download a file. The download is no output, so Snakemake never deletes it."""
    input:
        watched_files,
    output:
        AT.of("source.json"),
    log:
        AT.log("fetch/{dataset}"),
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
