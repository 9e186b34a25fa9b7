"""The config's schema: `config/schema.yaml`, with what tasks, methods and experiments declare."""

from functools import cache
from typing import Any

from bagspace.datasets.registry import FEATURE_KINDS
from bagspace.distances.catalog import CATALOG
from bagspace.experiments import declared_experiments
from bagspace.study.published.manifest import STUDIES
from bagspace.tasks.catalog import METRICS, TASKS
from bagspace.utils.files import project_file, read_project_yaml

_ENABLED = {"type": "boolean", "default": True, "description": "Whether the experiment runs."}


@cache
def config_schema() -> dict[str, Any]:
    schema: dict[str, Any] = read_project_yaml(project_file("config/schema.yaml"))
    keys = schema["properties"]
    dataset, method = (keys[name]["items"]["properties"] for name in ("datasets", "methods"))
    keys["metric"]["enum"] = list(METRICS)
    keys["published_study"]["enum"] = list(STUDIES)
    dataset["task"]["enum"] = list(TASKS)
    dataset["feature_kind"]["enum"] = list(FEATURE_KINDS)
    method["tasks"]["items"]["enum"] = list(TASKS)
    method["matrices"]["items"]["properties"]["measure"]["enum"] = list(CATALOG)
    keys["experiments"]["properties"] = {
        name: {
            "description": experiment.about,
            "type": "object",
            "additionalProperties": False,
            "properties": {"enabled": _ENABLED, **experiment.settings},
        }
        for name, experiment in declared_experiments().items()
        if experiment.settings is not None and experiment.part_of is None
    }
    return schema
