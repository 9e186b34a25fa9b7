# What the study adds to a run: it reruns outdated jobs, keeps its folder tidy, and prints the ranking.
import time
from contextlib import ExitStack, chdir

from bagspace.study.provenance.records import recorded_inputs
from bagspace.study.provenance.stale import Audit, write_marker
from bagspace.study.run import fork_server
from bagspace.study.run.job import causes
from bagspace.study.run.processes import stop_with_launcher

STARTED = time.time()
AUDITS = {folder: Audit(folder) for folder in (RESULTS, REDRAWN)}


def marker_of(params, input, output):
    """An input of every job, which changes when the job's record differs from what it would run."""
    prepare_the_run()
    require_our_files(params, output)
    outputs = [*map(str, output)]
    is_stale = AUDITS[folder_of(output)].is_stale(params, recorded_inputs(input), outputs)
    return write_marker(outputs, is_stale=is_stale)


@cache
def prepare_the_run():
    """Called when the first job is planned. Only then are the executor and any parent known."""
    at_exit(end_without_handler)
    if IS_MODULE:
        add_to_parent(onstart=start_run, onsuccess=finish_run, onerror=report_failure)
    else:
        uncap_cluster_threads()


def at_exit(function, *arguments):
    """Call a function last, in this folder, which Snakemake leaves if it has a `--directory`."""
    folder = Path.cwd()

    @atexit.register
    def call():
        with chdir(folder):
            function(*arguments)


def our_jobs(jobs):
    return [job for job in jobs if is_ours(job.rule)]


def is_forced(job):
    """Whether `--forceall`, `--forcerun` or `--force` asks for this job."""
    asked = workflow.dag_settings
    names = {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}
    files = {Path(name).absolute() for name in names}
    is_named = job.rule.name in names or any(Path(file).absolute() in files for file in job.output)
    return asked.forceall or is_named


def start_run():
    due = our_jobs(workflow.dag.needrun_jobs())
    if workflow.touch:  # Snakemake changes only the files' times, which the records would overrule.
        for job in due:
            AUDITS[folder_of(job.output)].accept(job.params, recorded_inputs(job.input), job.output)
        return
    prepare_folders(our_jobs(workflow.dag.jobs), due)
    # Jobs that are not forced keep those folds of their journals that are still valid.
    for job in filter(is_forced, due):
        journal.forget(job.output[0])
    # A parent's own scripts must not be forked, and a cluster's jobs must stay within their limits.
    if workflow.local_exec and not IS_MODULE:
        drop_rate_limit()
        atexit.register((stack := ExitStack()).close)
        run_scripts_with(stack.enter_context(fork_server.running()))


def finish_run():
    tidy_folders(has_succeeded=True)
    if TELLS and not workflow.touch:
        at_exit(show_outcome)  # After Snakemake's own last lines.


def report_failure():
    """Say last what went wrong, where Snakemake's own messages do not bury it."""
    tidy_folders(has_succeeded=False)
    found = [cause for folder in (RESULTS, REDRAWN) for cause in causes(folder / "logs", STARTED)]
    for cause in reversed(found) if TELLS else ():  # The last one registered is called first.
        at_exit(messages.send, "error", cause)


def show_outcome():
    """Describe the results that the targets asked for, whether or not this run made them."""
    made = {Path(file) for job in our_jobs(workflow.dag.jobs) for file in job.output}
    scores = [path for path in map(Path, scores_of(plan.fitted)) if path in made]
    messages.show_study(RESULTS, made, scores)
    for folder in (RESULTS, REDRAWN):
        messages.show_place(folder, made)


def end_without_handler():
    """Snakemake calls no handler if it has nothing to do, or if its scheduler raises an error."""
    tidy_folders(has_succeeded=False)
    if TELLS and had_nothing_to_do() and not workflow.touch:
        show_outcome()


onstart:
    start_run()


onsuccess:
    finish_run()


onerror:
    report_failure()


if workflow.is_main_process:
    stop_with_launcher()
for ours in filter(is_ours, workflow.rules):
    if workflow.is_main_process:
        add_input(ours, marker_of)
    # Of a forked job, Snakemake would measure only the small process that waits for the fork.
    if ours.has_wildcards() and (IS_MODULE or workflow.remote_exec):
        add_benchmark(ours)
