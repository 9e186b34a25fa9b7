"""The config's schema: `config/schema.yaml`, with what tasks, methods and experiments declare."""

from functools import cache
from typing import Any

from bagspace.distances.catalog import CATALOG
from bagspace.experiments import declared_experiments
from bagspace.study.published.manifest import STUDIES
from bagspace.tasks.catalog import METRICS, TASKS
from bagspace.utils.files import project_file, read_project_yaml


@cache
def config_schema() -> dict[str, Any]:
    schema: dict[str, Any] = read_project_yaml(project_file("config/schema.yaml"))
    keys = schema["properties"]
    method = keys["methods"]["items"]["properties"]
    keys["metric"]["enum"] = list(METRICS)
    keys["published_study"]["enum"] = list(STUDIES)
    keys["datasets"]["items"]["properties"]["task"]["enum"] = list(TASKS)
    method["tasks"]["items"]["enum"] = list(TASKS)
    method["matrices"]["items"]["properties"]["measure"]["enum"] = list(CATALOG)
    keys["experiments"]["properties"] = {
        name: {
            "type": "object",
            "additionalProperties": False,
            "properties": {"enabled": {"type": "boolean", "default": True}, **experiment.settings},
        }
        for name, experiment in declared_experiments().items()
        if experiment.settings is not None and experiment.part_of is None
    }
    return schema
