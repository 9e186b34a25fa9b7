# All that this workflow needs of Snakemake beyond its documented means. pyproject.toml allows only
# the versions of Snakemake with which tests/workflow/test_internals.py has passed.
import sys
from functools import partial

from snakemake.utils import available_cpu_count

# Part 1 reads Snakemake's objects, and calls the methods that its directives call.

IS_MODULE = workflow.modifier.base_snakefile is not None
HAS_PREFIX = workflow.modifier.modify_path("results", "output") != "results"
# A parent reads the module once more for each rule that it changes. Only the first reading speaks.
TELLS = workflow.is_main_process and workflow.modifier.rule_whitelist is None


def is_ours(a_rule):
    """Whether a rule runs one of our scripts, and not one of a parent or of another study."""
    return a_rule.module_globals is globals() and "code" in a_rule.params.keys()


def add_input(a_rule, function):
    """Add the file that `function(params, input, output)` returns to the inputs of each job.

    Snakemake passes only the wildcards to an input function, so the rest is evaluated here.
    """
    found = {}

    def added(wildcards):
        values = dict(wildcards.items())
        if (key := tuple(sorted(values.items()))) not in found:
            found[key] = []  # Evaluating the rule's inputs calls this function again.
            try:
                input, output = a_rule.expand_input(values)[0], a_rule.expand_output(values)[0]
                params = a_rule.expand_params(values, input, output, None)[0]
            finally:
                del found[key]
            found[key] = function(params, input, output)
        return found[key]

    a_rule.set_input(added)


def add_benchmark(a_rule):
    """Have Snakemake write each job's time and memory beside its log.

    The `benchmark:` directive cannot depend on how the jobs are run.
    """
    a_rule.benchmark_modifier = a_rule.log_modifier
    a_rule.benchmark = f"{a_rule.log[0].removesuffix('.log')}.tsv"


def add_to_parent(**handlers):
    """Run a module's `onstart`, `onsuccess` and `onerror` before those of its parent.

    Snakemake ignores a module's handlers. Call this after the parent's Snakefile has been read.
    """

    def both(ours, theirs, log):
        ours()
        if theirs:
            theirs()

    for name, ours in handlers.items():
        getattr(workflow, name)(partial(both, ours, workflow.globals.get(name)))


def had_nothing_to_do():
    """Whether a run found all up to date. It has a scheduler only if its planning succeeded."""
    return bool(workflow.scheduler) and not len(workflow.dag) and not workflow.dryrun


# Part 2 has the three patches, which replace four attributes.


def uncap_cluster_threads():
    """Let a cluster's job have more threads than the login node has cores.

    The default profile says `cores: all`, so that `snakemake` needs no `--cores`. Snakemake applies
    that to a cluster's jobs too, and a cluster's profile cannot overrule it.
    """
    if not workflow.local_exec and workflow.resource_settings.cores == available_cpu_count():
        workflow.resource_settings.cores = workflow.global_resources["_cores"] = None


def drop_rate_limit():
    """Stop the timers of the limit on jobs per second, which no option turns off.

    Each job that ends leaves a timer that restarts itself, and together they soon take half a core.
    """
    workflow.scheduler.job_rate_limiter = None


def run_scripts_with(python):
    """Snakemake runs a `script:` with `sys.executable`, and has no setting for another program."""
    sys.executable = python
