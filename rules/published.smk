# Publishing a study, redrawing the published one, and ranking a new method against it.
PUBLISHED = published_folder(config)


rule export_published:
    input:
        unpack(export_inputs),
        scores=rules.merge_scores.output.scores,
        provenance=rules.write_provenance.output.provenance,
    output:
        folder=directory(RESULTS / "published"),
    log:
        RESULTS / "logs/export_published.log",
    localrule: True
    conda:
        this_environment
    params:
        manifest=lambda _: reports.planned_manifest(plan),
        code=code_of("export_published", *READING, "distances", "experiments"),
    script:
        "../scripts/export_published.py"


rule import_published:
    input:
        splits=rules.split_folds.output.splits,
    output:
        outcomes=RESULTS / "work/published/{experiment}/{dataset}.json",
    log:
        RESULTS / "logs/import_published/{experiment}/{dataset}.log",
    # Before any fit, which splits other than the published ones would waste.
    priority: 80
    localrule: True
    conda:
        this_environment
    params:
        folder=lambda _: str(PUBLISHED),
        methods=lambda wildcards: plan.published[wildcards.experiment][wildcards.dataset],
        repeats=lambda wildcards: plan.settings[wildcards.experiment]["repeats"],
        stamp=lambda _: stamp(PUBLISHED),
        code=code_of("import_published", *READING, "distances", "experiments"),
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
        this_environment
    threads: 4
    params:
        source=lambda _: str(PUBLISHED),
        stamp=lambda _: stamp(PUBLISHED) if PUBLISHED.is_dir() else None,
        style=lambda _: config.get("style"),
        style_stamp=lambda _: code.style_stamp(config.get("style")),
        code=code_of("redraw_published", *DRAWING),
    script:
        "../scripts/redraw_published.py"


# One figure or table alone, asked for by one of its files.
rule redraw_figure:
    output:
        [REDRAWN / f"figures/{{name}}.{suffix}" for suffix in ("csv", *PICTURE_FORMATS)],
    log:
        REDRAWN / "logs/redraw_figure/{name}.log",
    localrule: True
    conda:
        this_environment
    params:
        report=redrawn_report,
        stem=lambda _, output: redrawn_stem(output),
        source=lambda _: str(PUBLISHED),
        stamp=lambda _: stamp(PUBLISHED),
        style=lambda _: config.get("style"),
        style_stamp=lambda _: code.style_stamp(config.get("style")),
        code=code_of("redraw_one", *DRAWING),
    script:
        "../scripts/redraw_one.py"


use rule redraw_figure as redraw_table with:
    output:
        [REDRAWN / f"tables/{{name}}.{suffix}" for suffix in ("csv", "md", "tex")],
    log:
        REDRAWN / "logs/redraw_table/{name}.log",


# The same by its number in the paper: `snakemake published_figure7`.
for key, experiment in numbered_targets().items():

    rule:
        name:
            f"published_{key}"
        input:
            [REDRAWN / file for file in experiment.files_of(key)],
