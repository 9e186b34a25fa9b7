import os

import pytest
from filelock import FileLock
from workflow_runner import Workdir

from bagspace.datasets.download import fetch
from bagspace.datasets.registry import dataset_info


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A folder that all of pytest's workers see."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def downloads(shared):
    """A mirror that holds Musk1, fetched once with pip."""
    cache = os.environ.get("BAGSPACE_CACHE") or shared / "cache"
    fetch(dataset_info("musk1").files[0], cache=cache)
    return os.path.abspath(f"{cache}/downloads")  # noqa: PTH100


@pytest.fixture(scope="session")
def clean(shared, downloads):
    """The tiny study, run once from nothing. Tests that change it take a copy."""
    workdir = Workdir(shared / "clean")
    workdir.env["BAGSPACE_MIRROR"] = downloads
    with FileLock(shared / "clean.lock"):
        if not (shared / "clean.done").exists():
            workdir.run()
            (shared / "clean.done").touch()
    return workdir


@pytest.fixture
def finished(clean, tmp_path):
    return clean.copy_to(tmp_path / "finished")


@pytest.fixture
def fresh(downloads, tmp_path):
    workdir = Workdir(tmp_path / "a folder with spaces")
    workdir.env["BAGSPACE_MIRROR"] = downloads
    return workdir
