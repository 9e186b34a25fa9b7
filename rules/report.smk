report: str(captions.FOLDER / "workflow.rst")


# A rule for each group of tables and figures. Its name is the target: `snakemake comparison`.
for key in study.reports():

    rule:
        name:
            key
        input:
            **study.report_inputs(key),
        output:
            [captioned(file, captions.topic(key)) for file in study.report_outputs(key)],
        log:
            log_for(f"make_report/{key}"),
        conda:
            ENVIRONMENT
        params:
            folder=lambda _: str(plan.folder),
            context=lambda _, key=key: study.report_context(key),
            code=study.report_code(key),
        script:
            "../scripts/make_report.py"


rule report:
    input:
        scores=path("scores"),
        provenance=path("provenance"),
        reports=study.all_report_outputs(),
    output:
        page=captioned(path("page"), "Overview"),
    log:
        log_for("write_page"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        contexts=lambda _: study.report_contexts(),
        code=lambda _: page_code(),
    script:
        "../scripts/write_page.py"
