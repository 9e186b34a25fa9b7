"""The step that puts a benchmark's files in the cache."""

from bagspace._files import PathLike, write_json
from bagspace.datasets.download import fetch
from bagspace.datasets.registry import dataset_info, file_info
from bagspace.study.jobs import Places


def download_dataset(name: str, places: Places, pointer: PathLike) -> None:
    """Fetch and verify the dataset's files, and write which they are."""
    keys = dataset_info(name).files
    for key in keys:
        fetch(key, cache=places.cache, mirror=places.mirror, needed_by=[name])
    files = {file.path: file.checksum for file in map(file_info, keys)}
    write_json(pointer, {"version": 1, "files": files})
