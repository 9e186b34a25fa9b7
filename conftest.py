"""What the tests and the doctests share: running without the extras, and again with them.

Every run records the tests that passed. `pytest --remaining` then runs all the others, which
includes those that were skipped and those that could not be collected.
"""

import re
from functools import cache
from importlib.util import find_spec

import pytest

_PASSED = "bagspace/passed"
# A file that asks for an extra in this way may pass without it, having checked less.
_ASKS_FOR_AN_EXTRA = re.compile(
    r"""find_spec\(["'](torch|torchmil|anndata|flowio|lifelines|faiss|numkong|rdkit|transformers)"""
)
# A remaining test may skip only because the machine lacks a folder, a setting or a program.
_MACHINE_LACKS = re.compile(
    r"(BAGSPACE_\w+|SCIPY_ARRAY_API) is not set|pdflatex|chromium|Slurm|there is no GPU"
)
_DOCTESTS_OF_NETWORKS = ("src/bagspace/learners/attention.py", "src/bagspace/learners/neural.py")

# These modules import the `deep` extra, and have no doctests.
collect_ignore = ["src/bagspace/learners/networks"]
_passed = set()


def pytest_addoption(parser):
    parser.addoption(
        "--remaining",
        action="store_true",
        help="run the tests that did not pass in the last run, and fail those that lack a package",
    )


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.nodeid.startswith(_DOCTESTS_OF_NETWORKS) and not find_spec("torch"):
            item.add_marker(pytest.mark.skip(reason="the `deep` extra is missing"))
    if config.getoption("remaining"):
        passed = set(config.cache.get(_PASSED, []))
        done = {i for i in items if i.nodeid in passed and not _asks_for_an_extra(i.path)}
        config.hook.pytest_deselected(items=list(done))
        items[:] = [item for item in items if item not in done]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _without_needless_skip((yield), collector.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _without_needless_skip((yield), item.config)


def pytest_runtest_logreport(report):
    if report.when == "call" and report.passed:
        _passed.add(report.nodeid)


def pytest_sessionfinish(session):
    """Only the main process writes, since it has the reports of all the workers."""
    config = session.config
    is_main = hasattr(config, "cache") and not hasattr(config, "workerinput")
    if is_main and not config.getoption("remaining"):
        config.cache.set(_PASSED, sorted(_passed))


@cache
def _asks_for_an_extra(path):
    return bool(_ASKS_FOR_AN_EXTRA.search(path.read_text(encoding="utf-8")))


def _without_needless_skip(report, config):
    if config.getoption("remaining") and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        if not _MACHINE_LACKS.search(reason):
            report.outcome, report.longrepr = "failed", f"This test must run now. {reason}"
    return report
