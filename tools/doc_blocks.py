"""The Markdown that stands between `<!-- generated: NAME -->` and `<!-- end -->` in the docs."""

from collections.abc import Callable
from functools import partial

from bagspace.experiments import declared_experiments
from bagspace.study.config import unknown
from tools.dataset_block import dataset_block
from tools.paper_blocks import PAPER_BLOCKS
from tools.published_study import Published, markdown
from tools.reference_blocks import commands_block, config_block, experiments_block
from tools.study_blocks import STUDY_BLOCKS
from tools.timing_blocks import TIMING_BLOCKS

_FROM_CODE: dict[str, Callable[[Published], str]] = {
    "dataset_families": lambda _: dataset_block(),
    "commands": lambda _: commands_block(),
    "config_keys": lambda _: config_block(),
    "config_experiments": lambda _: experiments_block(),
}


def block(name: str, study: Published | None) -> str:
    """A block by its name. Any table's name gives that table, unless another block has the name.

    Of a study that is not published it is empty.
    """
    tables = {
        table.name: partial(_as_written, key=experiment.report, name=table.name)
        for experiment in declared_experiments().values()
        for view in experiment.views
        for table in view.tables
    }
    if name not in (blocks := tables | _FROM_CODE | PAPER_BLOCKS | STUDY_BLOCKS | TIMING_BLOCKS):
        raise unknown("block", name, blocks)
    return blocks[name](study) if study else ""


def _as_written(study: Published, key: str, name: str) -> str:
    return markdown(study.report(key).tables[name])
