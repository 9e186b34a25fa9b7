"""Reading what skops wrote for an earlier release.

skops names each class by its import path, so a class of ours that has moved must be found again.
Format 1 is a skops archive of the whole model. Later formats use skops only for foreign objects,
which may hold some of ours.
"""

import io
import json
from collections.abc import Collection
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

from bagspace.learners.auto.heads import Forest, Trees
from bagspace.learners.base.parts import objects_in
from bagspace.models.contents import load_foreign, stored_classes

_SCHEMA = "schema.json"
# A class is looked up by its name, in whichever module it is now. These names have changed too.
_RENAMED = {"_MarginSVC": "GaussianSVM"}
_SVM_KINDS = {"SVC": "gaussian svm", "SelfTrainingClassifier": "self-training"}
# The estimators that a learner chose for itself, where the user left this parameter at None.
_BORROWED = {
    "SimpleMIL": ("classifier", {"LogisticRegression": "instance logistic"}),
    "MILDBag": ("semi_supervised", _SVM_KINDS),
}


def with_current_paths(data: bytes) -> bytes:
    """Return a skops archive in which our classes have the import paths that they have today."""
    with ZipFile(io.BytesIO(data)) as archive:
        return _with_schema(archive, _current_schema(archive))


def load_version_1(archive: ZipFile, trusted: Collection[str], holder: str) -> Any:
    """Rewrite a model file of format 1 for today's classes, and let skops build it."""
    schema = _current_schema(archive)
    _replace_sklearn_parts(schema, {})
    model = load_foreign(_with_schema(archive, schema), trusted, holder)
    for forest in [value for value in objects_in(model) if isinstance(value, Forest)]:
        forest.members = [Trees(list(map(_tree, states))) for states in vars(forest)["members"]]
    return model


def _current_schema(archive: ZipFile) -> Any:
    classes = {cls.__name__: cls for cls in stored_classes().values()}

    def relocated(node: dict[str, Any]) -> dict[str, Any]:
        name, module = node.get("__class__"), node.get("__module__")
        if isinstance(name, str) and str(module).startswith("bagspace."):
            return node | _path_of(classes.get(_RENAMED.get(name, name)))
        return node

    return json.loads(archive.read(_SCHEMA), object_hook=relocated)


def _path_of(cls: type | None) -> dict[str, str]:
    return {} if cls is None else {"__module__": cls.__module__, "__class__": cls.__name__}


def _with_schema(archive: ZipFile, schema: Any) -> bytes:
    rewritten = io.BytesIO()
    with ZipFile(rewritten, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, json.dumps(schema) if name == _SCHEMA else archive.read(name))
    return rewritten.getvalue()


def _replace_sklearn_parts(node: Any, borrowed: dict[str, str]) -> None:
    """Put our lasting classes in place of the scikit-learn estimators that format 1 stored."""
    if isinstance(node, dict) and isinstance(name := node.get("__class__"), str):
        if not node["__module__"].startswith("bagspace."):
            node |= _path_of(stored_classes().get(borrowed.get(name, "")))
        elif name in _BORROWED and node["__loader__"] == "ObjectNode":
            parameter, kinds = _BORROWED[name]
            borrowed = kinds if _attributes(node)[parameter].get("content") == "null" else {}
        elif name == Forest.__name__:
            _unwrap_trees(_attributes(node)["members"]["content"])
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            _replace_sklearn_parts(child, borrowed)


def _attributes(node: Any) -> Any:
    return node["content"]["content"]


def _unwrap_trees(ensembles: list[Any]) -> None:
    """Leave only the trees' arrays: one version of scikit-learn cannot build another's trees."""
    for index, ensemble in enumerate(ensembles):
        ensembles[index] = trees = _attributes(ensemble)["estimators_"]
        trees["content"] = [_attributes(tree)["tree_"]["content"] for tree in trees["content"]]


def _tree(state: dict[str, Any]) -> SimpleNamespace:
    nodes = state["nodes"]
    return SimpleNamespace(
        children_left=nodes["left_child"],
        children_right=nodes["right_child"],
        feature=nodes["feature"],
        threshold=nodes["threshold"],
        value=state["values"],
    )
