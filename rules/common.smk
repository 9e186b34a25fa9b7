import atexit
import shutil
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from snakemake.dag import DAG
from snakemake.utils import available_cpu_count
from snakemake_interface_executor_plugins.settings import DeploymentMethod

from bagspace.utils.text import read_csv
from bagspace.utils.files import project_file
from bagspace.utils.hashing import stamp
from bagspace.cli import outcome
from bagspace.utils.console import listed, say, tell
from bagspace.experiments import declared_experiments
from bagspace.experiments.summary import PERMUTATIONS, SUMMARY
from bagspace.launch import folder as launched
from bagspace.study import code, contexts
from bagspace.study.config import ConfigError, dataset_files, load_config, load_module_config
from bagspace.study.examinations import examinations
from bagspace.study.plan import Plan
from bagspace.study.provenance.folder import ResultsFolder
from bagspace.study.provenance.records import recorded_inputs
from bagspace.study.provenance.stale import Audit
from bagspace.study.published.manifest import REDRAWN, published_folder
from bagspace.study.resources import Needs
from bagspace.study.run import journal
from bagspace.study.run.fork_server import fork_the_jobs
from bagspace.study.run.job import ERROR_PREFIX, causes
from bagspace.study.run.processes import stop_with_launcher

IS_MODULE = workflow.modifier.base_snakefile is not None
# A parent reads the module once more for each rule that it changes.
TELLS = workflow.is_main_process and workflow.modifier.rule_whitelist is None


def refuse(error):
    print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
    sys.exit(2)


def load_plan():
    """Read the config, and plan the study.

    A `configfile:` directive would be merged under the user's file, which would then inherit the
    quick study's datasets and experiments.
    """
    given, quick, notices = workflow.config_settings, [project_file("config/config.yaml")], []
    try:
        if not IS_MODULE:
            settings = load_config(given.configfiles or quick, given.config)
        elif workflow.modifier.modify_path("results", "output") != "results":
            raise ConfigError("The module takes no `prefix`. Set `results` in its config")
        else:
            settings, notices = load_module_config(config) if config else (load_config(quick), [])
        plan = Plan(settings)
    except ConfigError as error:
        refuse(error)
    if TELLS:
        for notice in (*notices, *plan.notices):
            tell("note", notice)
    return plan


def this_environment(_):
    """Under `--sdm conda` too, jobs must run the very code that planned and hashed them."""
    is_asked = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return sys.prefix if is_asked and Path(sys.prefix, "conda-meta").is_dir() else None


def code_of(script):
    """The `code` among a rule's parameters, hashed only if the rule is needed."""
    return lambda _: code.script_code(script)


@cache
def retries_of(output):
    """Read once, because the job changes its journal and Snakemake may ask again."""
    return journal.count_retries(output, config["retry_failed"])


@cache
def caption_folder():
    folder = tempfile.mkdtemp(prefix="bagspace-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def caption_file(name, text):
    """`snakemake --report` reads its captions from files."""
    file = caption_folder() / f"{name}.rst"
    file.write_text(text, encoding="utf-8")
    return str(file)


def report_outputs(name):
    """A target's files. Its tables' CSV files and its PNGs are entered in `snakemake --report`."""
    experiment = declared_experiments()[name]
    files = {file: RESULTS / file for file in plan.outputs(name)}
    for view in plan.views(name):
        shown = [(f"tables/{table.name}.csv", table, "table") for table in view.tables]
        shown += [(f"figures/{figure.name}.png", figure, "figure") for figure in view.figures]
        for file, output, kind in shown:
            caption = caption_file(f"{kind}-{output.name}", output.caption)
            labels = {"Result": output.title, "Kind": kind}
            files[file] = report(files[file], caption, experiment.topic, labels=labels)
    return list(files.values())
