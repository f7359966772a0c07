SWEEPS = [
    path.format(parameter=parameter)
    for parameter in SETTINGS["sweep"]
    for path in rules.sweep_summary.output
]
SELECTION = [
    *rules.dataset_table.output,
    *rules.gather.output,
    *rules.summarise.output,
    *rules.selection_figures.output,
    *(rules.front_figures.output if SETTINGS["recommend"] else []),
    *SWEEPS,
]
CHECKERBOARD = [*rules.checkerboard_tables.output, *rules.checkerboard_figures.output]
GROWTH = [*rules.dataset_table.output, *rules.growth_tables.output, *rules.growth_figures.output]


rule write_report:
    input:
        reported(),
        AT.table("claims"),
    output:
        page=shown(AT.file("report.html"), "Report", "page"),
        summary=AT.file("summary.txt"),
    log:
        AT.log("write_report"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        settings=SETTINGS,
        templates=[store.sha256(path) for path in sorted(HOME.glob("workflow/report/*.j2"))],
        code=fingerprint("write_report"),
    script:
        "../scripts/write_report.py"


rule record_study:
    input:
        rules.write_report.input,
        rules.write_report.output,
    output:
        AT.file("study.json"),
    log:
        AT.log("record_study"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=fixed(2000),
        runtime=fixed(30),
    params:
        settings=SETTINGS,
        plan=STUDY.plan,
        intermediates=audited(),
        code=fingerprint("record_study"),
    script:
        "../scripts/record_study.py"
