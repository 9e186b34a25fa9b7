# A rule for each group of tables and figures. Its name is the target: `snakemake comparison`.
for key in study.reports():

    rule:
        name:
            key
        input:
            **study.report_inputs(key),
        output:
            study.report_outputs(key),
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
