# What a run may replace in its folder, and what it removes there when it ends.
from bagspace.datasets.registry import AS_PUBLISHED
from bagspace.study.provenance import folder as folders
from bagspace.utils.console import first_few

WRITTEN_IN = []  # The folders in which this run's jobs write.


def folder_of(outputs):
    return REDRAWN if REDRAWN in Path(outputs[0]).parents else RESULTS


@cache
def results_in(folder):
    return folders.ResultsFolder(folder)


@cache
def replaces_other_study():
    return folders.replaces_other_study(RESULTS, config)


def require_our_files(params, outputs):
    """Stop before any work if the job would replace a user's file, or the study of other data."""
    try:
        if folder_of(outputs) == RESULTS:
            replaces_other_study()
        results_in(folder_of(outputs)).require_ours([*outputs, *unplanned_outputs(params)])
    except ValueError as error:
        refuse(error)


def unplanned_outputs(params):
    """Where only the labels tell the task, a new report may write the files of any task."""
    has_run = (RESULTS / f"logs/make_report/{SUMMARY.name}.log").exists()
    if params.get("report") != SUMMARY.name or has_run:
        return []
    (dataset,) = plan.settings[SUMMARY.name]["datasets"]
    return [] if plan.datasets[dataset].task else [RESULTS / file for file in SUMMARY.outputs]


def planned_results():
    """All that any target of this config writes outside `work/`, and the data that it reads."""
    names = [*plan.datasets, *plan.datasets.skipped]
    datasets = [*names, *(name + AS_PUBLISHED for name in names)]
    return [
        *(file for job in our_jobs(workflow.dag.jobs) for file in job.output),
        *rules.all.input,
        *rules.export_published.output,
        *expand(rules.collect_scores.output, experiment=plan.fitted),
        *expand(rules.split_folds.output, dataset=datasets),
        *expand(rules.split_for_experiment.output, experiment=plan.fitted, dataset=datasets),
        *own_data(),
    ]


def own_data():
    return [file for entry in config["datasets"] for file in dataset_files(entry)]


def prepare_folders(jobs, due):
    """`jobs` are all that the targets need, and `due` those of them that are about to run."""
    for folder in {folder_of(job.output) for job in due}:
        if folder == RESULTS and replaces_other_study():
            results_in(folder).clear([*own_data(), *(file for job in jobs for file in job.output)])
            results_in.cache_clear()
        outputs = [file for job in due if folder_of(job.output) == folder for file in job.output]
        results_in(folder).claim(outputs)
        WRITTEN_IN.append(folder)
    for dataset in plan.datasets if RESULTS in WRITTEN_IN else ():
        # Only --delete-all-output removes both of these, and it does not know of the journals.
        made = (rules.build_bags.output.bags, rules.split_folds.output.splits)
        if not any(Path(file_of(output, dataset=dataset)).exists() for output in made):
            journal.forget_deleted(RESULTS / "work", dataset)


def tidy_folders(has_succeeded):
    """A run that fails removes only those results which its new files contradict."""
    while WRITTEN_IN:
        folder = WRITTEN_IN.pop()
        planned = planned_results() if has_succeeded and folder == RESULTS else None
        if removed := results_in(folder).settle(planned):
            note = f"Removed results of an earlier run from {folder}: {first_few(removed)}."
            messages.send("note", note)
            results_in(folder).renew_config(plan.saved_config)
