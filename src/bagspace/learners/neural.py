"""Neural MIL: any network of PyTorch's that maps a bag to its outputs, trained for any task."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags
from bagspace.bags.order import bag_order, in_order, row_order
from bagspace.bags.rows import densified
from bagspace.bags.segments import TABLE_SIZE
from bagspace.learners.base.estimator import spread_over_instances
from bagspace.learners.base.objectives import Objective
from bagspace.learners.base.penalised import PenalisedHead, squeezed
from bagspace.learners.base.tasks import (
    BagRegressor,
    BagSurvival,
    LogOddsClassifier,
    Representation,
)
from bagspace.learners.solvers.arrays import Floats
from bagspace.tasks.catalog import REGRESSION, SURVIVAL
from bagspace.utils.devices import check_device
from bagspace.utils.validation import check_count, check_positive, import_extra

if TYPE_CHECKING:
    from bagspace.learners.networks.running import Runner

# So many instances tell the scale of the features well enough.
_SAMPLED_INSTANCES = 2000


def check_share(name: str, value: Any) -> None:
    """Refuse a parameter that is not at least 0 and under 1."""
    if not (isinstance(value, Real) and 0 <= float(value) < 1):
        raise ValueError(f"{name} must be at least 0 and under 1, not {value!r}")


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkLearner(Representation):
    """Trains the network that a subclass's `_architecture` names, and keeps its weights."""

    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    batch_size: int = 32
    max_epochs: int = 100
    patience: int | None = None
    rescale: bool = True
    n_jobs: int | None = None
    random_state: Any = 0
    device: str = "cpu"

    # What it predicts in. In float64, no rounding tells which other bags were in a bag's batch.
    _precision: ClassVar[type] = np.float64
    # True where the network's scores of instances add up to its outputs.
    _adds_up: ClassVar[bool] = False
    # True where the order of a bag's instances might change its outputs.
    _sees_order: ClassVar[bool] = False
    # Earlier model files lack these.
    _centre, _spread, _seed = cast(Any, 0.0), 1.0, 0

    def _architecture(self) -> tuple[Any, Mapping[str, Any]]:
        """The network's class, and its arguments after the numbers of features and outputs."""
        raise NotImplementedError

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        self._check_parameters()
        self._usual, self._unit = objective.usual, objective.unit
        offsets = np.tile(self._usual, (len(bags), 1))
        if (covariates := self._covariates(bags)) is not None:
            # The network learns what the covariates leave, as judged on bags that they did not fit.
            self._covariate_head = PenalisedHead()
            offsets = self._covariate_head.fit(None, covariates, objective)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        order, ordered = bag_order(bags), in_order(bags)
        self._centre, self._spread = _common_scaling(ordered) if self.rescale else (0.0, 1.0)
        watched = np.flatnonzero(np.isin(order, objective.folds[0][1] if objective.folds else []))
        held_out = np.full_like(offsets, np.nan)
        with self._runner(np.float32) as runner:
            from bagspace.learners.networks.running import weights_of
            from bagspace.learners.networks.training import Trainer

            trainer = Trainer(
                runner,
                ordered,
                objective.take(order),
                offsets[order],
                self.learning_rate,
                self.weight_decay,
                self.batch_size,
                self.max_epochs,
                self.patience,
            )
            self.n_epochs_ = trainer.run(watched, np.random.default_rng(self._seed))
            self._network = weights_of(runner.network)
            if len(watched):
                held_out[order[watched]] = trainer.scores(watched)
        return held_out

    def _check_parameters(self) -> None:
        for name in ("batch_size", "max_epochs", *["patience"] * (self.patience is not None)):
            check_count(name, getattr(self, name))
        check_positive("learning_rate", self.learning_rate)
        check_share("weight_decay", self.weight_decay)
        if not isinstance(self.rescale, bool | np.bool_):
            raise ValueError(f"rescale must be True or False, not {self.rescale!r}")

    @contextmanager
    def _runner(self, precision: type) -> Iterator["Runner"]:
        """A new network on the device. Within this context PyTorch draws from the fit's seed."""
        torch = import_extra("torch", "deep", type(self).__name__)
        from bagspace.learners.networks.running import Runner, new_network, seeded

        (kind, params), device = self._architecture(), check_device(self.device)
        with seeded(self._seed, device, effective_n_jobs(self.n_jobs)), torch.enable_grad():
            network = new_network(kind, self.n_features_in_, len(self._usual), params)
            network.to(device, getattr(torch, precision.__name__))
            yield Runner(network, len(self._usual), self._centre, self._spread, device, precision)

    @contextmanager
    def _fitted_runner(self) -> Iterator["Runner"]:
        with self._runner(self._precision) as runner:
            from bagspace.learners.networks.running import load_weights

            load_weights(runner.network, self._network)
            yield runner

    def _rest(self, bags: Bags) -> Floats:
        """The bags' scores without the network: a row for each, or one row for all."""
        head = self._covariate_head
        return self._usual if head is None else head.rest(self._covariates(bags))

    def _score(self, bags: Bags) -> Floats:
        with self._fitted_runner() as runner:
            outputs = runner.outputs(in_order(bags) if self._sees_order else bags)
        if self._sees_order:
            outputs = outputs[np.argsort(bag_order(bags))]
        return squeezed(self._rest(bags) + self._unit * outputs)

    def _score_instances(self, bags: Bags) -> Floats:
        with self._fitted_runner() as runner:
            own = runner.instance_scores(in_order(bags) if self._sees_order else bags)
        if self._sees_order:
            own = own[np.argsort(row_order(bags))]
        rest = spread_over_instances(self._rest(bags), bags) if self._adds_up else self._usual
        return squeezed(rest + self._unit * own)


def _common_scaling(bags: Bags) -> tuple[Floats, float]:
    """The features' means, and the root of their mean variance, from evenly spaced instances."""
    step = -(-bags.n_instances // min(_SAMPLED_INSTANCES, TABLE_SIZE // bags.n_features + 2))
    sample = densified(bags.matrix[np.arange(0, bags.n_instances, step)])
    spread = np.sqrt((sample - sample[0]).var(axis=0, dtype=np.float64).mean())
    return sample.mean(axis=0, dtype=np.float64), float(spread) or 1.0


@dataclass(eq=False, repr=False)
class _AnyNetwork(NetworkLearner):
    network: Any = None
    _: KW_ONLY
    network_params: Mapping[str, Any] | None = None

    _precision = np.float32  # A user's network may make float32 tensors of its own.
    _sees_order = True

    def _architecture(self) -> tuple[Any, Mapping[str, Any]]:
        from bagspace.learners.networks.gated_attention import GatedAttention

        if not isinstance(self.network_params, Mapping | None):
            raise ValueError(f"network_params must be a dict, not {self.network_params!r}")
        return GatedAttention if self.network is None else self.network, self.network_params or {}

    def _can_score_instances(self) -> bool:
        return self.network is None or hasattr(self.network, "instance_scores")

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A name that only the network takes goes into `network_params`."""
        own = self.get_params(deep=False)
        super().set_params(**{name: params[name] for name in params if name in own})
        others = {name: params[name] for name in params if name not in own}
        if not others:
            return self
        import_extra("torch", "deep", type(self).__name__)
        kind, given = self._architecture()
        taken = inspect.signature(kind).parameters if isinstance(kind, type) else {}
        takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
        if unknown := [name for name in others if name not in taken and not takes_any]:
            known = ", ".join(name for name in [*list(taken)[1:], *own] if name != "n_outputs")
            raise ValueError(f"The network has no parameter {unknown[0]!r}. Choose from {known}")
        self.network_params = {**given, **others}
        return self

    def fitted_network(self) -> Any:
        """Return a copy of the trained `torch.nn.Module`.

        It takes instances that are already scaled. To call it on your own bags, fit with
        ``scale=None`` and ``rescale=False``. Its outputs are not yet the model's scores, which are
        shifted and stretched to suit the training targets.
        """
        check_is_fitted(self)
        with self._fitted_runner() as runner:
            return runner.network.eval()


@dataclass(eq=False, repr=False)
class NeuralMIL(_AnyNetwork, LogOddsClassifier):
    """A classifier that trains a PyTorch network of your own on bags.

    It needs the ``deep`` extra. The network must have one output for two classes, and otherwise one
    for each class or label. It must not apply a sigmoid or softmax to them. A fifth of the training
    bags is held out, and the weights of the epoch with the lowest loss on those bags are kept.

    Parameters
    ----------
    network : subclass of torch.nn.Module, optional
        The class's first argument is the number of features. The number of outputs goes to its
        argument ``n_outputs``, or else to the next one that has no default, if there is one. Its
        ``forward`` takes one bag, a float32 tensor with a row for each instance, and returns
        ``n_outputs`` numbers. It may also have the methods ``forward_batch(instances, sizes)``,
        ``training_loss(instances, sizes, targets, criterion)`` and ``instance_scores(bag)``. The
        default is the network of :class:`AttentionMIL`.
    network_params : dict, optional
        The network's further arguments. ``set_params`` and grid searches also accept each of them
        by its own name.
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, pos_label_to_explain, class_weight, use_covariates}

    Attributes
    ----------
    {n_epochs_}

    Examples
    --------
    >>> import torch
    >>> class MaxPooling(torch.nn.Linear):
    ...     def forward(self, bag):
    ...         return super().forward(bag).amax(dim=0)
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = NeuralMIL(MaxPooling, learning_rate=0.1).fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict([[[2], [3]], [[17], [18]]]).tolist()
    ['low', 'high']
    """


@dataclass(eq=False, repr=False)
class NeuralMILRegressor(_AnyNetwork, BagRegressor):
    """Predict a number with a PyTorch network of your own, which has one output.

    The network learns the z-scored target, and its loss is the squared error.

    Parameters
    ----------
    network, network_params : class and dict, optional
        As in :class:`NeuralMIL`.
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, use_covariates}

    Attributes
    ----------
    {n_epochs_}
    """


@dataclass(eq=False, repr=False)
class NeuralMILSurvival(_AnyNetwork, BagSurvival):
    """Predict survival with a PyTorch network of your own, which has one output.

    The network's output is the risk. Its loss is Cox's partial likelihood within each batch.

    Parameters
    ----------
    network, network_params : class and dict, optional
        As in :class:`NeuralMIL`.
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, use_covariates}

    Attributes
    ----------
    {n_epochs_}
    """


def network_learner(network: type, task: str, **params: Any) -> Any:
    """The `NeuralMIL` of a task, with its own parameters and the network's by their names."""
    kinds = {REGRESSION.name: NeuralMILRegressor, SURVIVAL.name: NeuralMILSurvival}
    return kinds.get(task, NeuralMIL)(network).set_params(**params)


@dataclass(eq=False, repr=False, kw_only=True)
class EmbeddingLearner(NetworkLearner):
    """A network of ours. Its first layer embeds each instance in `n_hidden` units."""

    n_hidden: int = 128
    dropout: float = 0.25

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_share("dropout", self.dropout)
        for name in ("n_hidden", "n_attention", "n_heads"):
            check_count(name, getattr(self, name, 1))

    def _sizes(self, *others: str) -> dict[str, Any]:
        """The parameters that the network takes under the same names."""
        return {name: getattr(self, name) for name in ("n_hidden", "dropout", *others)}

    def _torchmil(self) -> Any:
        """The module that holds torchmil's networks."""
        import_extra("torchmil", "deep", type(self).__name__)
        from bagspace.learners.networks import from_torchmil

        return from_torchmil
