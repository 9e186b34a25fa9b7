"""The sizes, names, credit and sources of the benchmarks, from `data/datasets.yaml`."""

import textwrap
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from bagspace.datasets.registry import DatasetInfo, family_titles, file_info, registry


def dataset_block() -> str:
    """A table with a row for each family, and a list of the datasets under their makers' credit."""
    real = [info for info in registry().values() if not info.artificial]
    rows = [
        "| Family | Datasets | Bags | Instances | Features | Kind of features |",
        "|---|--:|--:|--:|--:|---|",
    ]
    items = []
    for family, title in family_titles().items():
        if not (infos := [info for info in real if info.family == family]):
            continue
        sizes = zip(*((i.n_bags, i.n_instances, i.n_features) for i in infos), strict=True)
        cells = [title, str(len(infos)), *map(_span, sizes), infos[0].feature_kind]
        rows.append(f"| {' | '.join(cells)} |")
        for credit in dict.fromkeys(info.credit for info in infos):
            items.append(_item(title, [info for info in infos if info.credit == credit]))
    return "\n".join([*rows, "", *items])


def _span(numbers: Sequence[int]) -> str:
    return " to ".join(f"{number:,}" for number in sorted({min(numbers), max(numbers)}))


def _item(title: str, infos: Sequence[DatasetInfo]) -> str:
    names = _as_code(info.name for info in infos)
    sources = _as_code(_source(key) for info in infos for key in info.files)
    text = f"- **{title}.** {infos[0].credit}. Downloaded from {sources}. Names: {names}."
    return textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False)


def _source(key: str) -> str:
    """A file's GitHub repository, or the Python package that holds it."""
    file = file_info(key)
    return file.requirement or "/".join(urlsplit(file.url or "").path.split("/")[1:3])


def _as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))
