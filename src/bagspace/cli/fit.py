"""`bagspace fit`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._inputs import input_files, read, targets
from bagspace.cli._models import put_on_device
from bagspace.cli._options import (
    Cores,
    Device,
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
from bagspace.utils.devices import check_device
from bagspace.utils.files import atomic_path
from bagspace.utils.messages import for_command, option

if TYPE_CHECKING:
    from bagspace.bags import Bags
    from bagspace.io import Dataset
    from bagspace.launch.methods import Entry
    from bagspace.models import ModelInfo

_WORTH_TELLING = 20  # seconds
# A threshold takes five more fits to four fifths of the bags, and all of them are scored again.
_FITS_FOR_A_THRESHOLD = 6
_BAGS_CHECKED = 5
_SAVABLE = "Keep its fitted state in arrays, tensors, plain values and scikit-learn's estimators"


@reads_bags(labels=True)
def fit(
    file: File,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="A built-in method, such as mind or miles, or the import path of your own class.",
        ),
    ] = "auto",
    positive: Positive = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A parameter of the method. Can be repeated."),
    ] = None,
    sensitivity: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Fix the threshold so that the model finds this share of positive bags, such as "
            "0.9. It is chosen on held-out training bags.",
        ),
    ] = None,
    specificity: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="In place of --sensitivity: the share of negative bags that it calls negative.",
        ),
    ] = None,
    forget_patients: Annotated[
        bool,
        typer.Option(
            "--forget-patients",
            help="Store nothing of the patients' ids, so that nobody can look one up in the model "
            "file. `evaluate` can then not recognise a training patient's other bags.",
        ),
    ] = False,
    exact: Exact = False,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Fit a method to all the bags of a file, and save the model.

    The default method, `auto`, combines several ways to describe a bag. `mind` is quicker, and
    `explain` can give each instance's exact share of its scores. The model file holds training
    instances only if the method needs them to predict, and patients' ids only as digests. On large
    data the distances are approximated with landmarks or prototypes, unless you give --exact.

    \b
    Examples:
      bagspace fit bags.csv --out model.skops
      bagspace fit bags.csv --out model.skops --positive tumour --sensitivity 0.9
      bagspace fit bags.csv --out model.skops --method my_method.QuantileSVM
      bagspace fit slides/ --out model.skops --method mind --param prototypes=20
      bagspace fit conformers.csv --out model.skops --label pKi --group scaffold
    """
    check_file(out, input_files(file, reading))
    check_replaceable(out, _is_a_model, "fit")
    check_device(device)

    from bagspace.bags.gaps import Gaps
    from bagspace.launch.one_method import named_method, unfitted
    from bagspace.launch.targets import positive_advice
    from bagspace.models.fitting import fit_model, goal_of

    goal, entry = goal_of(sensitivity, specificity), named_method(method, read_parameters(param))
    dataset = read(file, reading)
    y, label = targets(dataset, positive, file)
    model = unfitted(entry, dataset.task, threads(cores))
    is_unclear = dataset.task == CLASSIFICATION.name and label is None and len(set(y.tolist())) == 2
    if is_unclear and model.needs_pos_label:
        raise ValueError(f"{method} must know which class to detect: give " + positive_advice(y))
    for warning in dataset.leaks:
        tell("warning", warning)
    fits = _FITS_FOR_A_THRESHOLD if goal else 1
    model.set_params(**_shortcuts(entry, dataset, y, fits, exact=exact))
    put_on_device(model, device)

    # With a rule for gaps the model stores fill values, in case a new file needs --impute.
    gaps = dataset.bags.gaps or Gaps.at([], [], dataset.bags.matrix.shape, "median")
    bags = dataset.bags.replace(gaps=gaps)
    with progress(f"Fitting {method}") as advance:
        if "source" in model.get_params():
            model.set_params(source=_reporting_source(advance))
        model = fit_model(
            model, bags, y, positive=label, sensitivity=sensitivity, specificity=specificity
        )
    with progress("Saving"):
        info = _save(model, out, bags, forget_patients=forget_patients)

    if hasattr(model, "summary"):
        for line in (*model.summary().splitlines(), ""):
            say(line)
    size = f"{counted(len(bags), 'bag')} with {counted(bags.n_features, 'feature')}"
    if covariates := len(getattr(model, "covariate_names_in_", ())):
        size += f" and {counted(covariates, 'covariate')}"
    say(f"Fitted {method} to {size}, and wrote {out}.")
    for sentence in (*_how_it_predicts(model, is_unclear=is_unclear), *_about_the_file(info)):
        say(sentence)


def _shortcuts(
    entry: "Entry", dataset: "Dataset", y: Any, fits: int, *, exact: bool
) -> dict[str, Any]:
    """The further parameters that large data needs. What cannot fit in memory is refused."""
    from bagspace.launch import sizing
    from bagspace.launch.sizing import in_bytes, in_words
    from bagspace.launch.targets import as_studied
    from bagspace.study.resources import Shape, demand

    shape = Shape.of(dataset.bags, len(as_studied(dataset, y)[0].score_columns))
    (sized,) = [entry] if exact else sizing.with_shortcuts([entry], shape, tell)
    expected = demand(sized, shape, dataset.task)
    sizing.require_fitting_memory([expected], shape)
    if (seconds := fits * expected.seconds_alone) > _WORTH_TELLING:
        sizes = f"{in_words(seconds)} on a core, with {in_bytes(expected.memory)} of memory"
        say(f"Estimated time: {sizes if expected.is_known else 'not known'}.")
    return {name: value for name, value in sized["params"].items() if name not in entry["params"]}


def _save(model: Any, out: Path, bags: "Bags", *, forget_patients: bool) -> "ModelInfo":
    """Write the model. A file that holds a user's objects is tried before it is put in place."""
    from bagspace.models import save_model

    with atomic_path(out) as scratch:
        try:
            # All that the model holds has just run, because the user named it or its holder.
            info = save_model(model, scratch, trusted=True, forget_patients=forget_patients)
        except (TypeError, RuntimeError) as error:
            raise ValueError(f"The model cannot be saved ({error}). {_SAVABLE}") from error
        if info.foreign_types and (fault := _fault(model, scratch, info, bags[:_BAGS_CHECKED])):
            raise ValueError(
                f"The model was not saved, because it does not work once loaded ({fault}). It "
                f"holds {', '.join(info.foreign_types)}. {_SAVABLE}"
            )
    return info


def _fault(model: Any, path: Path, info: "ModelInfo", bags: "Bags") -> str:
    """Why the model in a file does not give the scores of `model`; empty if it does."""
    import numpy as np

    from bagspace.models import load_model
    from bagspace.models.predict import class_scores

    expected = class_scores(model, bags)
    try:
        found = class_scores(load_model(path, trusted=info.foreign_types or ()), bags)
    except Exception as error:  # A user's code can fail in any way.
        return str(error).rpartition(": ")[2] or type(error).__name__
    return "" if np.allclose(found, expected, rtol=1e-4) else "its scores differ"


def _how_it_predicts(model: Any, *, is_unclear: bool) -> Iterator[str]:
    if (point := getattr(model, "operating_point_", None)) is not None:
        yield (
            f"A score above {model.decision_threshold_:.4g} predicts {model.pos_label_!r}. That "
            f"threshold was chosen for a {point['goal']} of {100 * point['level']:g} %."
        )
        yield (
            f"On held-out training bags its sensitivity is {100 * point['sensitivity']:.0f} % and "
            f"its specificity {100 * point['specificity']:.0f} %."
        )
    elif getattr(model, "pos_label_", None) is not None:
        advice = " Choose the class with --positive." if is_unclear else ""
        yield f"A score above 0 speaks for {model.pos_label_!r}.{advice}"
    if hasattr(model, "margin_of_error"):
        yield f"A 90 % interval is the prediction ± {model.margin_of_error(0.9):.3g}."
    if hasattr(model, "risk_cutoff_"):
        yield f"A risk above {model.risk_cutoff_:.4g}, the training bags' median, counts as high."
        longest = model.baseline_hazard_.times[-1]
        yield f"`predict --times` gives probabilities of survival, at times up to {longest:g}."
    if approximation := getattr(model, "approximation_", None):
        yield f"The model is approximate: it sees a bag through {approximation}."


def _about_the_file(info: "ModelInfo") -> Iterator[str]:
    if info.holds_instances:
        holds = "may hold" if info.foreign_types else "holds"
        yield f"The model file {holds} training instances: share it only as you would the data."
    if info.n_patients:
        yield (
            f"The model file holds digests of {counted(info.n_patients, 'id')} of patients or "
            "groups, so that `evaluate` can leave them out. Anyone with the file can test whether "
            "an id is among them. To store none, give --forget-patients."
        )
    if info.foreign_types:
        flag = for_command(option("trusted", ",".join(info.foreign_types)))
        yield f"The model runs your code. To let predict, explain and evaluate do so, give {flag}"


def _is_a_model(path: Path) -> bool:
    from bagspace.models import model_info

    return bool(model_info(path))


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
