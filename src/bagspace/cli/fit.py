"""`bagspace fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._inputs import input_files, read, targets
from bagspace.cli._options import (
    Cores,
    Exact,
    File,
    Positive,
    Reading,
    read_parameters,
    reads_bags,
    threads,
)
from bagspace.cli._outputs import check_file, check_replaceable
from bagspace.io.errors import counted
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.console import Advance, progress, say, tell

if TYPE_CHECKING:
    from bagspace.io import Dataset
    from bagspace.learners.catalog import Method

_WORTH_TELLING = 20  # seconds


@reads_bags(labels=True)
def fit(
    file: File,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    method: Annotated[
        str, typer.Option(metavar="NAME", help="A built-in method, such as mind or miles.")
    ] = "auto",
    positive: Positive = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A parameter of the method. Can be repeated."),
    ] = None,
    exact: Exact = False,
    cores: Cores = None,
    *,
    reading: Reading,
) -> None:
    """Fit a method to all the bags of a file, and save the model.

    The default method, `auto`, combines several ways to describe a bag. `mind` is quicker, and
    `explain` can give each instance's exact share of its scores. The model file holds no ids, and
    holds training instances only if the method needs them to predict. On large data the distances
    are approximated with landmarks or prototypes, unless you give --exact.

    \b
    Examples:
      bagspace fit bags.csv --out model.skops
      bagspace fit bags.csv --out model.skops --method miles --positive active
      bagspace fit slides/ --out model.skops --method mind --param prototypes=20
      bagspace fit conformers.csv --out model.skops --label pKi --group scaffold
    """
    from bagspace.launch.targets import positive_advice
    from bagspace.learners.catalog import require_task

    check_file(out, input_files(file, reading))
    check_replaceable(out, _is_a_model, "fit")
    declared, parameters = _declared(method), read_parameters(param)
    dataset = read(file, reading)
    y, label = targets(dataset, positive, file)
    require_task(method, declared.tasks, dataset.task)
    model = _unfitted(method, declared.for_task(dataset.task).estimator, parameters, threads(cores))
    is_unclear = dataset.task == CLASSIFICATION.name and label is None and len(set(y.tolist())) == 2
    if is_unclear and model.needs_pos_label:
        raise ValueError(f"{method} must know which class to detect: give " + positive_advice(y))
    for warning in dataset.leaks:
        tell("warning", warning)
    model.set_params(**_sized(method, parameters, dataset, y, exact=exact))

    from bagspace.bags.gaps import Gaps
    from bagspace.models import holds_instances, save_model

    # With a rule for gaps the model stores fill values, in case a new file needs --impute.
    gaps = dataset.bags.gaps or Gaps.at([], [], dataset.bags.matrix.shape, "median")
    bags = dataset.bags.replace(gaps=gaps)
    with progress(f"Fitting {method}") as advance:
        if "source" in model.get_params():
            model.set_params(source=_reporting_source(advance))
        model.set_params(**({} if label is None else {"pos_label": label})).fit(bags, y)
    model._learn_patients(bags, dataset.bag_columns)  # A patient with one bag is in no group.
    with progress("Saving"):
        save_model(model, out)

    if hasattr(model, "summary"):
        for line in (*model.summary().splitlines(), ""):
            say(line)
    size = f"{counted(len(bags), 'bag')} with {counted(bags.n_features, 'feature')}"
    if covariates := len(getattr(model, "covariate_names_in_", ())):
        size += f" and {counted(covariates, 'covariate')}"
    say(f"Fitted {method} to {size}, and wrote {out}.")
    if getattr(model, "pos_label_", None) is not None:
        advice = " Choose the class with --positive." if is_unclear else ""
        say(f"A score above 0 speaks for {model.pos_label_!r}.{advice}")
    if hasattr(model, "margin_of_error"):
        say(f"A 90 % interval is the prediction ± {model.margin_of_error(0.9):.3g}.")
    if approximation := getattr(model, "approximation_", None):
        say(f"The model is approximate: it sees a bag through {approximation}.")
    if holds_instances(model):
        say("The model file holds training instances: share it only as you would the data.")


def _sized(
    method: str, parameters: dict[str, Any], dataset: "Dataset", y: Any, *, exact: bool
) -> dict[str, Any]:
    """The parameters, with those that large data needs. What cannot fit is refused."""
    from bagspace.launch import sizing
    from bagspace.launch.sizing import in_bytes, in_words
    from bagspace.launch.targets import as_studied
    from bagspace.study.resources import Shape, demand

    shape = Shape.of(dataset.bags, len(as_studied(dataset, y)[0].score_columns))
    entry: dict[str, Any] = {"name": method, "params": parameters}
    (entry,) = [entry] if exact else sizing.with_shortcuts([entry], shape, tell)
    expected = demand(entry, shape, dataset.task)
    sizing.require_fitting_memory([expected], shape)
    if (seconds := expected.seconds_alone) > _WORTH_TELLING:
        sizes = f"{in_words(seconds)} on a core, with {in_bytes(expected.memory)} of memory"
        say(f"Estimated time: {sizes if expected.is_known else 'not known'}.")
    return dict(entry["params"])


def _is_a_model(path: Path) -> bool:
    from bagspace.models import model_info

    return bool(model_info(path))


def _declared(method: str) -> "Method":
    from bagspace.learners.catalog import builtin_methods
    from bagspace.study.config import unknown

    if method not in builtin_methods():
        raise unknown("method", method, builtin_methods())
    return builtin_methods()[method]


def _unfitted(method: str, estimator: str, parameters: dict[str, Any], cores: int) -> Any:
    from bagspace.evaluation.specs import import_object
    from bagspace.launch.methods import RESERVED
    from bagspace.study.config import unknown

    model = import_object(estimator)()
    known = [name for name in model.get_params() if name not in RESERVED]
    for name in parameters:
        if name not in known:
            raise unknown(f"parameter of {method}", name, known)
    return model.set_params(**({"n_jobs": cores} if "n_jobs" in known else {}) | parameters)


def _reporting_source(advance: Advance) -> Any:
    """Distances are most of the work where a method has them."""
    from bagspace.distances.source import DistanceSource

    class ReportingSource(DistanceSource):
        def distances(self, bags: Any, others: Any, **options: Any) -> Any:
            options["progress"] = advance
            return super().distances(bags, others, **options)

        def sketches(self, bags: Any, landmarks: Any, progress: Any = None) -> Any:
            return super().sketches(bags, landmarks, advance)

    return ReportingSource()
