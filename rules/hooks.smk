# What the study adds to a run of Snakemake, as the main workflow or as a module.
STARTED = time.time()
FORCED = []  # The outputs of the jobs that the user forced.


def our_jobs(jobs):
    """Those with a script: not those of a parent workflow, or of another study in it."""
    ours = (job for job in jobs if job.rule.module_globals is globals())
    return [job for job in ours if "code" in job.rule.params.keys()]


def redo_stale_results():
    """Force each job whose record differs from what it would run now.

    Snakemake has no option for that: `--forcerun` would make targets of their files.
    """
    update_needrun = DAG.update_needrun
    audits, seen = {folder: Audit(folder) for folder in (RESULTS, REDRAWN)}, set()

    async def update_with_stale(dag, *arguments, **options):
        jobs = [job for job in our_jobs(dag.jobs) if job not in seen]
        seen.update(jobs)
        for job in jobs:
            outputs = [*map(str, job.output)]
            require_our_files(job)
            audit = audits[folder_of(job)]
            if dag.forcerules & {job.rule} or dag.forcefiles.intersection(outputs):
                FORCED.append(outputs[0])
            elif audit.is_stale(job.params, recorded_inputs(job.input), outputs):
                dag.forcefiles.update(job.output)
        await update_needrun(dag, *arguments, **options)

    DAG.update_needrun = update_with_stale


def attend_the_run():
    """A module's `onstart` and `onerror` are ignored, and `onsuccess` is if nothing was due."""
    execute = workflow.execute

    def attended(executor_plugin, *arguments, **options):
        if not IS_MODULE:
            suit_the_executor(executor_plugin.common_settings.local_exec)
        earlier = workflow._onstart
        workflow._onstart = lambda log: (start_the_jobs(), earlier(log))
        try:
            execute(executor_plugin, *arguments, **options)
        except Exception:
            tidy_folders(has_succeeded=False)
            if TELLS:
                report_failure()
            raise
        tidy_folders(has_succeeded=True)
        if TELLS and not (workflow.dryrun or workflow.touch):
            made = {Path(file) for job in our_jobs(workflow.dag.jobs) for file in job.output}
            atexit.register(tell_outcome, made)  # After Snakemake's own last lines.

    workflow.execute = attended


def suit_the_executor(is_local):
    if is_local:
        for own in workflow.rules:
            own._benchmark = None  # It would measure a job's stand-in, and not its fork.
    elif workflow.resource_settings.cores == available_cpu_count():
        # The default profile's `cores: all` counts the login node's, and would cap the threads.
        workflow.resource_settings.cores = workflow.global_resources["_cores"] = None


def start_the_jobs():
    due = our_jobs(workflow.dag.needrun_jobs())
    if workflow.touch:  # Snakemake changes only the files' times, which the records overrule.
        audits = {folder: Audit(folder) for folder in (RESULTS, REDRAWN)}
        for job in due:
            audits[folder_of(job)].accept(job.params, recorded_inputs(job.input), job.output)
        return
    prepare_folders(our_jobs(workflow.dag.jobs), due)
    for output in FORCED:  # Any other job keeps those folds of its journal that still hold.
        journal.forget(output)
    # A parent's own scripts must not be forked, and a cluster's jobs must stay within their limits.
    if workflow.local_exec and not IS_MODULE:
        fork_the_jobs()
        # It keeps a timer ticking for every job that has ended, which soon takes half a core.
        workflow.scheduler.job_rate_limiter = None


def tell_outcome(made):
    """`made` has the outputs of the jobs that the targets need, whether or not they ran."""
    sections = sorted(file for file in made if file.parent == RESULTS / "work/sections")
    outcome.show_ranking(sections)
    for fault in launched.read_faults(sections):
        tell("warning", f"{fault} The traceback is in {RESULTS / 'logs/make_report'}.")
    tables = [read_csv(path) for path in scores_of(plan.fitted) if Path(path) in made]
    if count := sum(row[head.index("status")] != "ok" for head, rows in tables for row in rows):
        tell(
            "warning",
            f"Some folds failed ({count}): see the status and message columns of the scores. "
            "`--config retry_failed=true` fits them again.",
        )
    for folder in (RESULTS, REDRAWN):
        if any(folder in file.parents for file in made):
            say(f"The results are in {folder.resolve()}")
        if (page := folder / "report.html") in made:
            say(f"Report: {page.resolve()}")


def report_failure():
    """Say last what went wrong, where Snakemake's own messages would bury it."""
    for cause in causes(RESULTS / "logs", STARTED):
        print(cause, file=sys.stderr)
