# The config, the plan of jobs, and the helpers that several rules share.
import atexit
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from snakemake_interface_executor_plugins.settings import DeploymentMethod

from bagspace.experiments import declared_experiments
from bagspace.experiments.summary import PERMUTATIONS, SUMMARY
from bagspace.study import code, reports
from bagspace.study.config import ConfigError, dataset_files, load_config, load_module_config
from bagspace.study.plan import Plan
from bagspace.study.published.manifest import REDRAWN, published_folder
from bagspace.study.reports import examinations
from bagspace.study.resources import Needs
from bagspace.study.run import journal, messages
from bagspace.utils.files import project_file
from bagspace.utils.hashing import stamp
from bagspace.utils.machine import prepare_environment

prepare_environment()

# The packages of bagspace that several rules run. tests/study/test_hashed_path.py checks them.
READING = ("bags", "tasks", "io", "datasets", "evaluation", "learners.catalog", "study")
FITTING = (*READING, "distances", "learners", "models")
DRAWING = (*FITTING, "experiments", "reporting", "utils.style")


def refuse(error):
    messages.send("error", error)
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
        elif HAS_PREFIX:
            raise ConfigError("The module takes no `prefix`. Set `results` in its config")
        else:
            settings, notices = load_module_config(config) if config else (load_config(quick), [])
        plan = Plan(settings)
    except ConfigError as error:
        refuse(error)
    if TELLS:
        for notice in (*notices, *plan.notices):
            messages.send("note", notice)
    return plan


def this_environment(_):
    """Under `--sdm conda` too, jobs must run the same code that planned and hashed them."""
    is_asked = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return sys.prefix if is_asked and Path(sys.prefix, "conda-meta").is_dir() else None


def local_cores():
    """The cores that the jobs share, or None on a cluster."""
    return workflow.cores if workflow.local_exec else None


def drawing_threads(key):
    """The report of one dataset is a run's last work, so its figures may have several cores."""
    return 4 if key == SUMMARY.name and workflow.local_exec and not IS_MODULE else 1


def code_of(script, *packages):
    """The `code` among a rule's parameters: a hash of its script and of the packages that it runs.

    The job is redone when that changes. The hash is computed only if the rule is needed.
    """
    return lambda _: code.script_code(script, *packages)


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
