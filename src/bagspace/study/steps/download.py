"""The step that puts a benchmark's files in the cache."""

from bagspace.datasets.download import fetch
from bagspace.datasets.registry import file_info, needed_files
from bagspace.study.jobs import Places, Source
from bagspace.utils.files import PathLike, write_json


def download_dataset(source: Source, places: Places, pointer: PathLike) -> None:
    """Fetch and verify the dataset's files, and write which they are."""
    keys = needed_files(source.name, with_splits="splits" in source.reading)
    for key in keys:
        fetch(key, cache=places.cache, mirror=places.mirror, needed_by=[source.name])
    files = {file.path: file.checksum for file in map(file_info, keys)}
    write_json(pointer, {"version": 1, "files": files})
