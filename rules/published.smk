# Publishing a study, redrawing the published one, and ranking a new method against it.
PUBLISHED = published_folder(config)


rule export_published:
    input:
        unpack(study.export_inputs),
    output:
        folder=directory(path("export")),
    log:
        log_for("export_published"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        manifest=lambda _: study.manifest(),
        code=lambda _: step_code("study.published_steps"),
    script:
        "../scripts/export_published.py"


rule import_published:
    input:
        splits=path("splits"),
    output:
        outcomes=path("published"),
    log:
        log_for("import_published/{dataset}"),
    # Before any fit, which splits other than the published ones would waste.
    priority: 80
    localrule: True
    conda:
        ENVIRONMENT
    params:
        folder=lambda _: str(PUBLISHED),
        methods=lambda wildcards: plan.published[wildcards.dataset],
        repeats=lambda _: plan.sections["comparison"]["repeats"],
        stamp=lambda _: stamp(PUBLISHED),
        code=lambda _: step_code("study.published_steps"),
    script:
        "../scripts/import_published.py"


# One job, because importing the plotting libraries for each report would take longer than drawing.
rule published:
    output:
        page=REDRAWN / "report.html",
        scores=REDRAWN / "scores.csv",
        provenance=REDRAWN / "provenance.json",
        tables=directory(REDRAWN / "tables"),
        figures=directory(REDRAWN / "figures"),
    log:
        REDRAWN / "logs/published.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 4
    params:
        source=lambda _: str(PUBLISHED),
        stamp=lambda _: stamp(PUBLISHED) if PUBLISHED.is_dir() else None,
        code=lambda _: [page_code(), *map(study.report_code, REPORTS), step_code("study.redraw")],
    script:
        "../scripts/redraw_published.py"
