REPORT_JOBS = reports.report_jobs(plan)
ABOUT = caption_file(
    "workflow",
    "A study of multiple instance learning, made with bagspace. The results are grouped by topic: "
    "tables as CSV files, and figures as pictures. The page under Overview puts them into words.",
)


report: ABOUT


# The rules that draw tables and figures: table2, figure7, noise, draw_comparison and so on.
for key, drawing in REPORT_JOBS.items():

    rule:
        name:
            key
        input:
            unpack(lambda _, drawing=drawing: report_inputs(drawing)),
        output:
            drawn_files(drawing),
            section=section_of(drawing),
        log:
            RESULTS / f"logs/make_report/{key}.log",
        conda:
            this_environment
        threads: lambda _, key=drawing.report: drawing_threads(key)
        resources:
            mem_mb=lambda _, attempt, key=drawing.report: needs.report_memory(key, attempt),
        params:
            report=drawing.report,
            only=drawing.only,
            skip=drawing.skip,
            context=lambda _, key=drawing.report: reports.report_context(plan, key),
            style=lambda _: config.get("style"),
            style_stamp=lambda _: code.style_stamp(config.get("style")),
            code=code_of("make_report", *DRAWING),
        script:
            "../scripts/make_report.py"


# Every other experiment, table and figure is a target too: `snakemake comparison`.
for key in (*plan.reports, *plan.superseded, *numbered_targets()):
    if key not in REPORT_JOBS:

        rule:
            name:
                key
            input:
                lambda _, key=key: target_inputs(key),


rule report:
    input:
        scores=rules.merge_scores.output.scores,
        provenance=rules.write_provenance.output.provenance,
        sections=[section_of(job) for job in REPORT_JOBS.values()],
        checks=each_dataset(rules.build_bags.output.checks, plan.datasets),
        reports=report_files(plan.reports),
    output:
        page=report(
            RESULTS / "report.html",
            caption_file(
                "page", "Findings, tables, figures, failures and provenance in one file."
            ),
            "Overview",
            labels={"Result": "The whole study on one page", "Kind": "page"},
        ),
    log:
        RESULTS / "logs/write_page.log",
    localrule: True
    conda:
        this_environment
    params:
        contexts=lambda _: reports.report_contexts(plan),
        code=code_of("write_page", *DRAWING),
    script:
        "../scripts/write_page.py"
