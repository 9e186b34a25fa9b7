# Which files a job reads or writes, where that depends on the plan.
from bagspace.experiments import PICTURE_FORMATS, numbered_targets
from bagspace.study.published.manifest import report_to_redraw


def file_of(output, **wildcards):
    return str(output).format(**wildcards)


def each_dataset(output, names):
    return [file_of(output, dataset=name) for name in names]


def bags_of(dataset, scale):
    """Scaling per fold starts from the unscaled bags."""
    maker = rules.scale_bags if scale == "standard" else rules.build_bags
    return file_of(maker.output.bags, dataset=dataset)


def shown_bags(name, declared):
    """A picture has one scaling for the whole dataset."""
    dataset = plan.datasets[name]
    is_unscaled = dataset.scaled(dataset.usual_scale(declared)) == "none"
    return bags_of(name, "none" if is_unscaled else "standard")


def matrix_of(dataset, scale, name):
    return file_of(rules.build_distances.output.pointer, dataset=dataset, scale=scale, matrix=name)


def sketches_of(dataset, spec):
    """The batches of one pass."""
    output, count = rules.sketch_bags.output.pointer, plan.n_batches(dataset)
    wildcards = {"dataset": dataset, "sketch": spec.name, "batches": count}
    return [file_of(output, **wildcards, batch=batch) for batch in range(count)]


def scores_of(experiments):
    output = rules.collect_scores.output.scores
    return [file_of(output, experiment=name) for name in experiments if name in plan.fitted]


def downloads(wildcards):
    info = plan.datasets[wildcards.dataset].info
    return [rules.download_dataset.output.pointer] if info and info.files else []


def data_files(wildcards):
    """A parent's rules may make them. Otherwise only their stamps count, and not their times."""
    return dataset_files(plan.datasets[wildcards.dataset].entry) if IS_MODULE else []


def block_inputs(wildcards):
    inputs = {"bags": bags_of(wildcards.dataset, wildcards.scale)}
    if wildcards.scale == "fold":
        inputs["splits"] = file_of(rules.split_folds.output.splits, dataset=wildcards.dataset)
    if table := plan.matrix(wildcards).table:
        inputs["table"] = matrix_of(wildcards.dataset, wildcards.scale, table)
    return inputs


def matrix_inputs(wildcards):
    output, count = rules.build_row_block.output.pointer, plan.n_blocks(wildcards)
    blocks = [file_of(output, block=index, **dict(wildcards.items())) for index in range(count)]
    return block_inputs(wildcards) | {"blocks": blocks if count > 1 else []}


def property_inputs(wildcards):
    """The matrices, and the bags under the name of their scaling."""
    dataset, measured = wildcards.dataset, plan.properties[wildcards.dataset].matrices.values()
    matrices = [matrix_of(dataset, scale, name) for name, scale, _ in measured]
    return {scale: bags_of(dataset, scale) for _, scale, _ in measured} | {"matrices": matrices}


def fit_inputs(wildcards):
    job = plan.job(wildcards)
    specs = dict.fromkeys(spec for spec, *_ in job.sketches)
    splitter = rules.split_for_experiment if job.splits_of else rules.split_folds
    inputs = {
        "bags": bags_of(job.dataset, job.scale),
        "splits": file_of(splitter.output.splits, dataset=job.dataset, experiment=job.splits_of),
        "matrices": [matrix_of(job.dataset, job.scale, name) for name in job.matrices],
        "sketches": [file for spec in specs for file in sketches_of(job.dataset, spec)],
    }
    if job.reads_instance_labels:
        inputs["instance_labels"] = file_of(
            rules.label_instances.output.labels, dataset=job.dataset
        )
    return inputs


def outcomes_of(key):
    """The output of the job that has this key in `plan.jobs`."""
    maker = rules.import_predictions if plan.jobs[key].is_imported else rules.fit_folds
    wildcards = dict(zip(("experiment", "dataset", "unit", "batch"), key))
    return file_of(maker.output.outcomes, **wildcards)


def fitted_outcomes(experiment=None):
    """The output of every job of one experiment, or of all."""
    keys = (key for key, job in plan.jobs.items() if experiment in (None, job.experiment))
    return [outcomes_of(key) for key in keys]


def published_outcomes(experiment):
    """The folds that an experiment takes from the published study, and does not fit."""
    output, datasets = rules.import_published.output.outcomes, plan.published.get(experiment, ())
    return [file_of(output, experiment=experiment, dataset=dataset) for dataset in datasets]


def all_outcomes(wildcards):
    return published_outcomes(wildcards.experiment) + fitted_outcomes(wildcards.experiment)


def examination_inputs(wildcards):
    """The scores imply every matrix. The bags are under the name of their scaling."""
    dataset, jobs = wildcards.dataset, examinations(plan)[int(wildcards.batch)].values()
    return {job.scale: bags_of(dataset, job.scale) for job in jobs} | {
        "splits": file_of(rules.split_folds.output.splits, dataset=dataset),
        "scores": file_of(rules.collect_scores.output.scores, experiment=SUMMARY.follows),
    }


def map_inputs(wildcards):
    """The bags as they are shown, or the pass over them if there is one."""
    if (job := plan.mapped_pass(wildcards.dataset)) is None:
        return {"bags": shown_bags(wildcards.dataset, "standard")}
    return {
        "bags": bags_of(job.dataset, "none"),
        "splits": file_of(rules.split_folds.output.splits, dataset=job.dataset),
        "sketches": sketches_of(job.dataset, job.spec),
    }


def evidence_inputs(dataset):
    examined, batches = rules.examine_best.output.outcomes, range(len(examinations(plan)))
    return {
        "dataset": file_of(rules.build_bags.output.bags, dataset=dataset),
        "bag_map": file_of(rules.map_bags.output.map, dataset=dataset),
        "compared": fitted_outcomes(SUMMARY.follows),
        "permuted": fitted_outcomes(PERMUTATIONS.name),
        "examined": [file_of(examined, dataset=dataset, batch=batch) for batch in batches],
    }


def report_inputs(job):
    """A single table or figure reads its own fits, since a file of scores waits for all fits."""
    needs = {need for view in job.views for need in view.needs}
    shown = plan.settings[job.report]["datasets"]
    inputs = {
        "datasets": each_dataset(rules.build_bags.output.summary, plan.datasets),
        "properties": each_dataset(rules.measure_properties.output.properties, plan.properties),
        "bags": [shown_bags(dataset, "paper") for dataset in shown],  # As MInD sees them.
    }
    wanted = {need: files if need in needs else [] for need, files in inputs.items()}
    if "evidence" in needs:
        wanted |= evidence_inputs(*shown)
    if job.only:
        fitted = map(outcomes_of, reports.shown_fits(plan, job))
        return wanted | {"outcomes": [*published_outcomes(job.report), *fitted]}
    return wanted | {"scores": scores_of(declared_experiments()[job.report].reads)}


def report_files(reports):
    return [RESULTS / file for name in reports for file in plan.outputs(name)]


def export_inputs(_):
    manifest = reports.planned_manifest(plan)
    return {
        "reports": report_files(name for name in plan.reports if name in manifest.contexts),
        "datasets": each_dataset(rules.build_bags.output.summary, plan.datasets),
        "properties": each_dataset(rules.measure_properties.output.properties, plan.properties),
        "splits": each_dataset(rules.split_folds.output.splits, manifest.splits),
    }


def section_of(job):
    return RESULTS / f"work/sections/{job.section}.json"


def drawn_files(job):
    """A job's files. Its tables' CSV files and its PNGs are entered in `snakemake --report`."""
    topic = declared_experiments()[job.report].topic
    files = {file: RESULTS / file for file in job.files}
    for view in job.views:
        shown = [(f"tables/{table.name}.csv", table, "table") for table in view.tables]
        shown += [(f"figures/{figure.name}.png", figure, "figure") for figure in view.figures]
        for file, output, kind in shown:
            if file in files:
                caption = caption_file(f"{kind}-{output.name}", output.caption)
                labels = {"Result": output.title, "Kind": kind}
                files[file] = report(files[file], caption, topic, labels=labels)
    return list(files.values())


def target_inputs(name):
    """What `snakemake NAME` makes, where no single job has that name."""
    if name in numbered_targets():
        refuse(reports.why_absent(plan, name))
    if name in plan.superseded:
        if name != SUMMARY.follows:  # `datasets` still reads and checks the data.
            return each_dataset(rules.build_bags.output.summary, plan.datasets)
        name = SUMMARY.name
    sections = [section_of(job) for job in REPORT_JOBS.values() if job.report == name]
    return [*report_files([name]), *sections]


def redrawn_stem(output):
    return Path(output[0]).relative_to(REDRAWN).with_suffix("").as_posix()


def redrawn_report(_, output):
    try:
        return report_to_redraw(PUBLISHED, redrawn_stem(output))
    except ConfigError as error:
        refuse(error)
