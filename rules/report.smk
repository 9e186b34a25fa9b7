ABOUT = caption_file(
    "workflow",
    "A study of multiple instance learning, made with bagspace. The results are grouped by topic: "
    "tables as CSV files, and figures as pictures. The page under Overview puts them into words.",
)


report: ABOUT


# A rule for each group of tables and figures. Its name is the target: `snakemake comparison`.
for key in plan.reports:

    rule:
        name:
            key
        input:
            **report_inputs(key),
        output:
            report_outputs(key),
            section=RESULTS / f"work/sections/{key}.json",
        log:
            RESULTS / f"logs/make_report/{key}.log",
        conda:
            this_environment
        resources:
            mem_mb=lambda _, attempt, key=key: needs.report_memory(key, attempt),
        params:
            report=key,
            context=lambda _, key=key: contexts.report_context(plan, key),
            style=lambda _: config.get("style"),
            style_stamp=lambda _: code.style_stamp(config.get("style")),
            code=lambda _, key=key: code.report_code(key),
        script:
            "../scripts/make_report.py"


rule report:
    input:
        scores=rules.merge_scores.output.scores,
        provenance=rules.write_provenance.output.provenance,
        sections=[getattr(rules, key).output.section for key in plan.reports],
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
        contexts=lambda _: contexts.report_contexts(plan),
        code=lambda _: code.page_code(),
    script:
        "../scripts/write_page.py"
