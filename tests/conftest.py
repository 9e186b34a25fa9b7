import faulthandler
import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from workflow_runner import BLANK_FIGURES, RARE_COLLECTIONS, warm_python

gc.set_threshold(RARE_COLLECTIONS)
settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# The first builds the tiny study, for which the workflow's other tests would have to wait.
LONGEST = (
    "tests/workflow/test_clusters.py",
    "tests/docs/test_examples.py",
    "tests/workflow/",
    "tests/cli/",
    "tests/learners/test_common",
)


def _folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def mirror():
    """The folder of benchmark files in their upstream layout."""
    return _folder_from("BAGSPACE_MIRROR")


@pytest.fixture
def mirrored(mirror, monkeypatch):
    """The wheel in the cache, and from then on nothing but the cache and the mirror."""
    from bagspace import load_dataset

    load_dataset("musk1")
    monkeypatch.setenv("BAGSPACE_OFFLINE", "1")


@pytest.fixture(scope="session")
def formats():
    """The folder of real files written by other MIL tools."""
    return _folder_from("BAGSPACE_FORMATS")


@pytest.fixture(scope="session")
def cohorts():
    """The folder of real cohorts, as their owners keep them."""
    return _folder_from("BAGSPACE_COHORTS")


def pytest_collection_modifyitems(items):
    """Start with the long files, so that no worker is left alone with one at the end."""

    def place(item):
        matches = (n for n, start in enumerate(LONGEST) if item.nodeid.startswith(start))
        return next(matches, len(LONGEST))

    items.sort(key=place)


@pytest.fixture(scope="module", autouse=True)
def frozen_heap():
    """Keep the garbage collector from searching all the modules and tests, again and again."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def forked_workers(monkeypatch):
    """Fit folds in forks of this process, as a job does, and not each time in a new Python."""
    monkeypatch.setattr("bagspace.study.run.processes.is_warm", sys.platform == "linux")
    # Pytest has enabled it already, and the captured stderr of a command has no file for it.
    monkeypatch.setattr(faulthandler, "enable", lambda: None)


@pytest.fixture
def warm(monkeypatch):
    """Spare the workflow's jobs their imports. `cli/test_compare.py` starts it cold."""
    monkeypatch.setattr(sys, "executable", warm_python(os.environ.copy()))


@pytest.fixture
def blank_figures(warm, monkeypatch):
    """As `warm`, for a test that looks at no figure."""
    for name, value in BLANK_FIGURES.items():
        monkeypatch.setenv(name, value)
