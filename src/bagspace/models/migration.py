"""Reading version 1: a skops archive of the whole model, naming each class by its path in 0.1.0."""

import io
import json
import re
from collections.abc import Collection
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

from bagspace.learners.auto.heads import Forest, Trees
from bagspace.learners.parts import objects_in
from bagspace.models.contents import load_foreign, stored_classes

_SCHEMA = "schema.json"
_SVM_KINDS = {"SVC": "gaussian svm", "SelfTrainingClassifier": "self-training"}
# The estimators that a learner chose for itself, where the user left this parameter at None.
_BORROWED = {
    "SimpleMIL": ("classifier", {"LogisticRegression": "instance logistic"}),
    "MILDBag": ("semi_supervised", _SVM_KINDS),
}


def load_version_1(archive: ZipFile, trusted: Collection[str], holder: str) -> Any:
    """Rewrite the archive for today's classes, and let skops build it."""
    schema = json.loads(archive.read(_SCHEMA))
    _migrate(schema, {})
    rewritten = io.BytesIO()
    with ZipFile(rewritten, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, json.dumps(schema) if name == _SCHEMA else archive.read(name))
    model = load_foreign(rewritten.getvalue(), trusted, holder)
    for forest in [value for value in objects_in(model) if isinstance(value, Forest)]:
        forest.members = [Trees(list(map(_tree, states))) for states in vars(forest)["members"]]
    return model


def _migrate(node: Any, borrowed: dict[str, str]) -> None:
    if isinstance(node, dict) and isinstance(name := node.get("__class__"), str):
        is_ours = node["__module__"].startswith("bagspace.")
        kind = _kind(name) if is_ours else borrowed.get(name, "")
        if cls := stored_classes().get(kind):
            node |= {"__module__": cls.__module__, "__class__": cls.__name__}
        if kind in _BORROWED and node["__loader__"] == "ObjectNode":
            parameter, kinds = _BORROWED[kind]
            borrowed = kinds if _attributes(node)[parameter].get("content") == "null" else {}
        if cls is Forest:
            _unwrap_trees(_attributes(node)["members"]["content"])
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            _migrate(child, borrowed)


def _kind(name: str) -> str:
    """A public class kept its name, and a private one's kind spells the name that it had."""
    if name == "_MarginSVC":
        return "gaussian svm"
    return name if name in stored_classes() else re.sub(r"\B([A-Z])", r" \1", name).lower()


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
