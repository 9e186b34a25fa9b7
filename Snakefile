# The bagspace study. config/README.md explains the config, and docs/workflow.md the targets.

from snakemake.utils import min_version

min_version("9.0")


include: "rules/common.smk"


study = load_study()
path, log_for, plan = study.path, study.log, study.plan
needs = Needs(study)


wildcard_constraints:
    dataset="[^/]+",
    scale="none|standard|fold",
    experiment="[a-z_]+",
    unit="[^/]+",
    matrix="[^/]+",
    batch="[0-9]+",
    block="[0-9]+",


include: "rules/data.smk"
include: "rules/distances.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"
include: "rules/published.smk"


rule all:
    default_target: True
    input:
        path("config"),
        path("scores"),
        path("provenance"),
        study.all_report_outputs(),
        path("page"),


rule splits:
    input:
        expand(path("splits"), dataset=plan.datasets),


onstart:
    start_launcher()
    lift_rate_limit()


onsuccess:
    report_success()


onerror:
    report_failure()
