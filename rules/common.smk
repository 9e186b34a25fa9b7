import sys
import time
from pathlib import Path

from bagspace._files import project_file
from bagspace._hashing import stamp
from bagspace._code import code_hash as source_hash
from bagspace.datasets.registry import dataset_info
from bagspace.evaluation.supervisor import start_launcher
from bagspace.reporting.catalog import REPORTS
from bagspace.reporting.page import caption as captions
from bagspace.study.config import ConfigError, load_config
from bagspace.study.job import ERROR_PREFIX, causes
from bagspace.study.layout import Layout
from bagspace.study.plan import Plan, step_code
from bagspace.study.published import REDRAWN, published_folder
from bagspace.study.resources import Needs

ENVIRONMENT = str(project_file("environment.yml"))
STARTED = time.time()


def load_study():
    """Read the config, and plan the study.

    A `configfile:` directive would be merged under the user's file, which would then inherit the
    quick study's datasets and experiments.
    """
    files = workflow.config_settings.configfiles or [project_file("config/config.yaml")]
    try:
        plan = Plan(load_config(files, workflow.config_settings.config))
    except ConfigError as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
        sys.exit(2)
    config.clear()
    config.update(plan.config, cache=plan.cache, results=str(plan.folder))
    if workflow.is_main_process:
        for notice in plan.notices:
            logger.warning(notice)
    return Layout(plan)


def lift_rate_limit():
    """Local jobs need none, and Snakemake's keeps a timer ticking for every job that has ended.

    After a few hundred jobs those timers take half a core, and no option turns them off.
    """
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


def captioned(output, category):
    """Enter a table's CSV file, a figure's PNG or the page in `snakemake --report`."""
    file = Path(output)
    kind = {".html": "page", ".png": "figure"}.get(file.suffix)
    if not (kind or (file.parent.name, file.suffix) == ("tables", ".csv")):
        return output
    caption = captions.caption(output)
    labels = {"Result": caption.title, "Kind": kind or "table"}
    return report(output, caption=str(caption.file), category=category, labels=labels)


def page_code():
    template = [captions.FOLDER, *sorted(captions.FOLDER.parent.glob("page.*"))]
    return [source_hash("bagspace.reporting.page.build"), *map(stamp, template)]


def is_redrawing():
    """Whether this run leaves the config's study alone. Only handlers can tell."""
    return set(workflow.dag_settings.targets) == {"published"}


def report_success():
    if is_redrawing():
        logger.info(f"The results are in {REDRAWN.resolve()}")
        return
    if count := study.n_failed():
        logger.warning(
            f"Some folds failed ({count}): see the status and message columns of the scores. "
            "`--config retry_failed=true` fits them again."
        )
    logger.info(f"The results are in {plan.folder.resolve()}")


def report_failure():
    """Say last what went wrong, where Snakemake's own messages would bury it."""
    for cause in causes(plan.folder / "logs", STARTED):
        print(cause, file=sys.stderr)
