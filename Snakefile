# The bagspace study. docs/reference/config.md explains the config, and docs/how-to/run-a-study.md the targets.

from snakemake.utils import min_version

from bagspace.utils.startup import collect_seldom

min_version("9.27.2")
collect_seldom()


include: "rules/internals.smk"
include: "rules/common.smk"
include: "rules/inputs.smk"


plan = load_plan()
RESULTS = plan.folder
# The scripts get this config. A parent workflow keeps its own.
config = plan.config | {"cache": plan.cache, "results": str(RESULTS)}
needs = Needs(plan, lambda name: file_of(rules.build_bags.output.shape, dataset=name))


wildcard_constraints:
    dataset="[^/]+",
    scale="none|standard|fold",
    experiment="[a-z0-9_]+",
    unit="[^/]+",
    matrix="[^/]+",
    batch="[0-9]+",
    block="[0-9]+",
    sketch="[^/]+",


include: "rules/data.smk"
include: "rules/distances.smk"
include: "rules/evaluate.smk"
include: "rules/summary.smk"
include: "rules/report.smk"
include: "rules/published.smk"
include: "rules/folders.smk"
include: "rules/hooks.smk"


rule all:
    default_target: True
    input:
        RESULTS / "config.yaml",
        RESULTS / "scores.csv",
        RESULTS / "provenance.json",
        report_files(plan.reports),
        RESULTS / "report.html",


rule splits:
    input:
        each_dataset(rules.split_folds.output.splits, plan.datasets),
