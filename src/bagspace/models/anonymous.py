"""What a model file leaves out: ids, and all of the training data that prediction does not need."""

import copy
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.distances import PrecomputedMeasure
from bagspace.distances.landmarks import Landmarks, Sketches
from bagspace.learners.bag_dissimilarity import BagDissimilarity
from bagspace.learners.bag_scaler import BagScaler
from bagspace.learners.base.estimator import BagEstimator
from bagspace.learners.base.own import OwnLearner
from bagspace.learners.base.parts import objects_in
from bagspace.learners.base.patients import PatientDigests, PatientNames


def keeps_instances(anonymous: Any) -> bool:
    """Whether an `anonymous_copy` holds training instances. A user's estimator may always."""
    held = list(objects_in(anonymous))
    keeps = any(each._keeps_instances for each in _fitted(held)) or any(map(_is_users, held))
    return keeps or any(isinstance(value, Bags | Landmarks) for value in held)


def for_file(model: Any, *, forget_patients: bool = False) -> Any:
    """Return an anonymous copy that predicts as the model does.

    The model is first calibrated, while it still has its training data. The copy's outermost
    learner gets digests of the training patients' names, unless it is to forget them.
    """
    learners = _fitted(list(objects_in(model)))
    # Our learners ask nothing more of those that they hold, but a user's estimator may.
    holders = [each for each in learners if not isinstance(each, OwnLearner)]
    inner = {id(part) for each in holders for part in objects_in(each) if part is not each}
    for learner in learners:
        if id(learner) not in inner:
            learner._precompute()
    result = anonymous_copy(model)
    if learners and (known := learners[0]._patients):
        outermost: Any = _fitted(list(objects_in(result)))[0]
        if forget_patients:
            outermost._forgot_patients = True  # So that `evaluate` knows to ask.
        else:
            outermost._patients = (
                PatientDigests(known) if isinstance(known, PatientNames) else known
            )
    return result


def count_patients(anonymous: Any) -> int:
    """The number of names of which a copy from `for_file` holds digests."""
    return sum(len(each._patients or ()) for each in _fitted(list(objects_in(anonymous))))


def anonymous_copy(model: Any) -> Any:
    """A copy without ids or needless training data. It shares the model's numeric arrays."""
    held = list(objects_in(model))
    arrays = {id(a): a for a in held if type(a) is np.ndarray and a.dtype != object}
    result = copy.deepcopy(model, arrays | _replacements(held))
    for learner in _fitted(list(objects_in(result))):
        learner._forget_training()
    return result


def _replacements(held: list[Any]) -> dict[int, Any]:
    """Map the `id` of each object that names bags to a stand-in that numbers them instead.

    The patients' names and digests are mapped to None.
    """
    prototypes = [each.prototypes_ for each in _fitted(held) if hasattr(each, "prototypes_")]
    all_bags = [value for value in (*prototypes, *held) if isinstance(value, Bags | Sketches)]
    names = dict.fromkeys(name for bags in all_bags for name in bags.ids)
    numbers = {name: f"#{number}" for number, name in enumerate(names, start=1)}
    columns = {side + k: side + v for k, v in numbers.items() for side in ("", "to ", "from ")}
    readers = _readers_of_named_columns(held)
    # A step that picks or combines columns by name needs them, and so does a lookup by id.
    needs_ids = any(isinstance(value, PrecomputedMeasure) for value in held) or any(
        hasattr(step, "transformers") or not columns.keys() >= set(step.feature_names_in_)
        for step in readers
    )

    def renamed(old: Any, new: dict[str, str]) -> Any:
        return old if needs_ids else np.array([new[name] for name in old], dtype=object)

    found = {
        id(step.feature_names_in_): renamed(step.feature_names_in_, columns) for step in readers
    }
    found |= {id(value): None for value in held if isinstance(value, PatientNames | PatientDigests)}
    facts = dict.fromkeys(["instance_ids", "coords", "annotations"])
    facts |= dict.fromkeys(["groups", "patients", "reading", "path"])
    if not any(map(_is_users, held)):  # None of ours reads those of the bags it keeps.
        facts["covariates"] = None
    for bags in all_bags:
        found[id(bags)] = blank = bags.replace(**facts) if isinstance(bags, Bags) else bags[:]
        blank.ids = renamed(bags.ids, numbers)
        if isinstance(blank, Bags) and blank.covariates is not None:
            blank.covariates = blank.covariates.reset_index(drop=True)
    return found


def _readers_of_named_columns(held: list[Any]) -> list[Any]:
    """Under `set_output`, the steps after `BagDissimilarity` know its columns by the bags' ids."""
    if not any(isinstance(value, BagDissimilarity) for value in held):
        return []
    named = (value for value in held if "feature_names_in_" in getattr(value, "__dict__", ()))
    # What holds one of our estimators takes bags, and has the names of their features.
    ours = BagEstimator | BagScaler
    return [step for step in named if not any(isinstance(part, ours) for part in objects_in(step))]


def _fitted(held: list[Any]) -> list[BagEstimator]:
    return [v for v in held if isinstance(v, BagEstimator) and hasattr(v, "n_features_in_")]


def _is_users(value: Any) -> bool:
    """Whether it is an estimator of a class that neither bagspace nor scikit-learn defines."""
    kind = type(value)
    return hasattr(kind, "fit") and not kind.__module__.startswith(("bagspace.", "sklearn."))
