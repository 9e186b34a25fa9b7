"""What every estimator of bags does the same way, whatever it is to predict."""

import pickle
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags, as_bags
from bagspace.bags.digests import Digests, bag_digests
from bagspace.bags.order import bag_order, in_order
from bagspace.distances.catalog import UNSCALED_METRICS
from bagspace.distances.source import DistanceSource
from bagspace.learners.bag_scaler import BagScaler
from bagspace.learners.base.covariate_encoder import CovariateEncoder
from bagspace.learners.base.docstrings import with_shared_entries
from bagspace.learners.base.inner_folds import inner_groups
from bagspace.learners.base.patients import PatientNames, patients_of
from bagspace.learners.base.penalised import squeezed
from bagspace.learners.base.training_set import Extent
from bagspace.learners.base.validation import (
    align_features,
    match_storage,
    record_features,
    with_bags_as_input,
)
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.devices import check_device
from bagspace.utils.validation import check_choice

_OF_TRAINING = ("_bags", "_other_bags", "_groups", "_order", "_weights", "_given_weights")
# For scikit-learn's metadata routing. Without the groups, inner folds would split a patient's bags,
# and the probabilities would be far too confident.
FIT_REQUESTS = {"bags": UNUSED, "groups": True}


@dataclass(eq=False, repr=False, kw_only=True)
class BagEstimator(BaseEstimator):
    """The base of every learner: it checks and scales bags, and knows their groups and covariates.

    Where a subclass has a parameter `metric`, `measure`, `landmarks`, `source` or `device`, this
    class follows it. Each `fit` starts with `_learn_input`, and each prediction with `_checked`.
    """

    scale: str | None = "standard"

    # False where a learner applies `scale` itself, to something other than the instances as given.
    _scales_instances: ClassVar[bool] = True
    # True where there is a parameter `landmarks` in our sense. A user's class may have another.
    _takes_landmarks: ClassVar[bool] = False
    # True where the last digit of a feature's mean, and so the order of its sum, can move the fit.
    _magnifies_rounding: ClassVar[bool] = False
    # Which of the attributes about the training bags, such as `_bags` and `_y`, a model file keeps.
    _predicts_from: ClassVar[tuple[str, ...]] = ()
    # True where a fitted attribute holds training instances, although it is not a `Bags`.
    _keeps_instances = False
    # Only a model with covariates has these. The head is the linear model that weighs them.
    _encoder = cast(Any, None)
    _covariate_head = cast(Any, None)
    # The training patients, and where the training bags lie. Earlier model files have neither.
    _patients = cast(Any, None)
    _extent = cast(Any, None)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__ and cls.__module__.startswith("bagspace."):
            cls.__doc__ = with_shared_entries(cls.__doc__)

    # The steps of `fit`.

    def _learn_input(self, bags: Any) -> Bags:
        """Forget any earlier fit, and learn the features. Return the bags filled and scaled."""
        check_device(self._device)
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        for name in ("_keeps_instances", "_prepared_digests", "_usual_distances"):
            self.__dict__.pop(name, None)
        bags = record_features(self, as_bags(bags, objects=self._has_own_distance()))
        # These let `_in_training` recognise a training bag later.
        self._training_digests = bag_digests(bags) if bags.is_vector else None
        self._extent = Extent.of(bags)
        self._learn_patients(bags)
        return self._learn_scaling(bags)

    def _learn_patients(self, bags: Bags) -> None:
        self._patients = PatientNames(patients_of(bags)) or None

    def _learn_scaling(self, bags: Bags) -> Bags:
        """Learn how to scale the instances, and return them scaled."""
        check_choice("scale", self.scale, ("standard", None))
        self._is_sparse = bags.is_sparse
        unscaled = self._has_own_distance() or getattr(self, "metric", None) in UNSCALED_METRICS
        is_scaled = self._scales_instances and self.scale is not None and not unscaled
        if self._takes_landmarks and (count := getattr(self, "landmarks", None)) is not None:
            self._draw_landmarks(bags, count)
            is_scaled = False  # The landmarks scale each block as they read it.
        self.scaler_: BagScaler | None = None
        if is_scaled:
            self.scaler_ = BagScaler().fit(in_order(bags) if self._magnifies_rounding else bags)
        return self._prepare(bags)

    def _draw_landmarks(self, bags: Bags, count: int) -> None:
        """Draw the landmarks. Methods with equal seeds get the same, and share one stored pass."""
        seed = getattr(self, "random_state", 0)
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        standardize = self.scale is not None
        draw = self._distance_source().landmarks
        self.landmarks_ = draw(bags, count, standardize=standardize, seed=int(seed))
        self.approximation_ = f"{len(self.landmarks_):,} landmarks"

    def _learn_groups(self, bags: Bags, groups: Any) -> None:
        """Note what the inner folds need: an order of the bags by value, and their groups."""
        self._order = bag_order(bags)
        self._groups: Codes | None = inner_groups(bags, groups, self._order)
        if groups is not None:
            self._learn_patients(bags.replace(groups=np.ravel(groups)))

    def _learn_covariates(self, bags: Bags, use_covariates: bool) -> Bags:
        """Learn how to encode the covariates. Return the bags, without any that go unused."""
        if not isinstance(use_covariates, bool | np.bool_):
            raise ValueError(f"use_covariates must be True or False, not {use_covariates!r}")
        for name in ("_encoder", "_covariate_head"):
            self.__dict__.pop(name, None)
        if bags.covariates is None:
            return bags
        if not use_covariates:
            return bags.with_covariates(None)
        self._encoder = CovariateEncoder(bags)
        self.covariate_names_in_ = np.array(self._encoder.names, dtype=object)
        return bags

    # New bags.

    def _checked(self, bags: Any) -> Bags:
        check_is_fitted(self)
        return self._prepare(bags)

    def _prepare(self, bags: Any) -> Bags:
        """Check bags and bring them into the space of the training bags."""
        if not self.n_features_in_:
            objects = bags if isinstance(bags, Bags) else Bags(bags, vectors=False)
            return as_bags(objects, objects=True)
        bags = match_storage(align_features(self, as_bags(bags)), self._is_sparse)
        return bags if self.scaler_ is None else self.scaler_.transform(bags)

    def _covariates(self, bags: Bags) -> Floats | None:
        """The bags' encoded covariates, or None if the model was fitted without any."""
        return None if self._encoder is None else self._encoder(bags)

    def _sketched(self, bags: Any) -> Any:
        """The bags' `Sketches` if there are landmarks, and else the bags."""
        if not (hasattr(self, "landmarks_") and isinstance(bags, Bags)):
            return bags
        return self._distance_source().sketches(bags, self.landmarks_)

    def _has_own_distance(self) -> bool:
        """Whether the user gave a function or a matrix in place of a named measure or metric."""
        is_named = isinstance(getattr(self, "measure", ""), str)
        return callable(getattr(self, "metric", None)) or not is_named

    def _distance_source(self) -> DistanceSource:
        source = getattr(self, "source", None) or DistanceSource()
        # A study gives the device to the source, and the default here must not undo that.
        return source if self._device == "cpu" else source.on(self._device)

    @property
    def _device(self) -> Any:
        """The parameter `device`, where one of our classes declares it. A user's is left alone."""
        ours = (kind for kind in type(self).__mro__ if kind.__module__.startswith("bagspace."))
        return vars(self).get("device", "cpu") if any("device" in vars(k) for k in ours) else "cpu"

    # Explanations.

    @available_if(lambda self: self._can_score_instances())
    def instance_scores(self, bags: Any, *, label: Any = None) -> list[Floats]:
        """Return an array per bag with a score for each of its instances, in row order.

        In a regressor or a survival model, a higher score speaks for a higher prediction. In a
        classifier it speaks for the class `label`. By default that is the positive class or, among
        several classes or labels, the one that is likeliest for the bag.
        """
        bags = self._checked(bags)
        return bags.split(self._for_label(label, self._instance_margins(bags), bags, bags.sizes))

    @available_if(lambda self: self._covariate_head is not None)
    def covariate_scores(self, bags: Any, *, label: Any = None) -> Floats:
        """Return what each of `covariate_names_in_` (columns) adds to the score of each bag (rows).

        This method exists only after a fit with covariates, and only if the model is linear in
        them. A value is zero at the training bags' mean. In a classifier it speaks for the class
        `label`, which by default is the positive class, or else the likeliest one.
        """
        bags = self._checked(bags)
        terms = self._encoder(bags)[..., None] * self._covariate_head.covariate_weights
        return self._for_label(label, squeezed(self._encoder.by_covariate(terms)), bags, 1)

    def _can_score_instances(self) -> bool:
        return hasattr(self, "_score_instances")

    def _instance_margins(self, bags: Bags) -> Floats:
        return np.asarray(self._score_instances(bags), dtype=np.float64)

    def _for_label(self, label: Any, scores: Floats, bags: Bags, repeats: Any) -> Floats:
        """Pick or negate scores so that they speak for `label`. Each bag has `repeats` rows."""
        if label is not None:
            raise ValueError(f"{type(self).__name__} has no classes, and so takes no label")
        return scores

    def _in_training(self, bags: Bags) -> NDArray[np.bool_] | None:
        """Whether each bag has the same instances as a training bag; None if that is unknown."""
        digests, is_prepared = getattr(self, "_training_digests", None), False
        if digests is None:
            digests, is_prepared = self._digests_of_kept_bags(), True
        # Placeholders, and bags of a few common values, equal training bags by chance.
        if digests is None or len(np.unique(digests)) ** 2 < len(digests):
            return None
        bags = self._prepare(bags) if is_prepared else align_features(self, bags)
        return np.isin(bag_digests(bags), digests)

    def _digests_of_kept_bags(self) -> Digests | None:
        """Digests of the scaled training bags, for a model that has none of the bags as given.

        That is a model from an earlier file, or one whose instances are not vectors.
        """
        if (kept := self._kept_bags()) is not None:
            with suppress(pickle.PicklingError, TypeError, AttributeError):
                return bag_digests(kept)
        return getattr(self, "_prepared_digests", None)

    def _kept_bags(self) -> Bags | None:
        return getattr(self, "_bags", None)

    # Saving and loading.

    def _precompute(self) -> None:
        """Compute all that is otherwise left until it is asked for, and needs the training bags."""
        if getattr(self, "_training_digests", None) is None:
            self._prepared_digests = self._digests_of_kept_bags()

    def _forget_training(self) -> None:
        """Drop what prediction does not need. This is done to the copy that a model file holds."""
        state = self.__dict__
        for name in set(_OF_TRAINING) - set(self._predicts_from):
            state.pop(name, None)
        if "_y" in state and "_y" not in self._predicts_from:
            state["_y"] = state["_y"][:0].copy()  # Its shape still tells the task.

    def __getstate__(self) -> dict[str, Any]:
        # A source names a folder on this machine, and changes no result.
        state = dict(super().__getstate__())
        if self._device != "cpu" and "n_features_in_" in state:
            state["device"] = "cpu"  # A fitted model must work on a machine without a GPU.
        return state | {"source": None} if "source" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Model files of formats 1 and 2 lack these. Their inner folds follow the bags' positions.
        if "n_features_in_" in state:
            self.__dict__.setdefault("_training_digests", None)
        if "_groups" in state:
            self.__dict__.setdefault("_order", None)

    def __sklearn_tags__(self) -> Any:
        return with_bags_as_input(super().__sklearn_tags__())


def spread_over_instances(values: Floats, bags: Bags) -> Floats:
    """For each instance, an equal part of its bag's row of values, or of one row for all."""
    rows = np.broadcast_to(values, (len(bags), np.shape(values)[-1]))
    return (rows / bags.sizes[:, None])[bags.bag_of_instance]
