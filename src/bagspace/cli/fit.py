"""`bagspace fit`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._inputs import approximation_note, input_files, put_on_device, read, targets
from bagspace.cli._options import Cores, Device, Exact, File, Positive, read_parameters, threads
from bagspace.cli._outputs import check_file, check_replaceable
from bagspace.cli._reading import Reading, reads_bags
from bagspace.io.errors import counted
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.console import progress, say, tell
from bagspace.utils.devices import check_device
from bagspace.utils.messages import for_command, option

if TYPE_CHECKING:
    from bagspace.models import ModelInfo

# A threshold takes five more fits to four fifths of the bags, and all of them are scored again.
_FITS_FOR_A_THRESHOLD = 6


@reads_bags(labels=True)
def fit(
    file: File,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="A built-in method, such as mind or miles, or the import path of your own class. "
            "`auto` combines several ways to describe a bag, and prints which it used. `mind` is "
            "quicker, and `explain` can divide its scores exactly among the instances.",
        ),
    ] = "auto",
    positive: Positive = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Set a parameter of the method. Can be repeated."),
    ] = None,
    sensitivity: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="For two classes, set the model's threshold so that it finds this share of the "
            "positive bags, such as 0.9. The threshold is chosen on held-out training bags.",
        ),
    ] = None,
    specificity: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="In place of --sensitivity, set the threshold so that this share of the negative "
            "bags is called negative.",
        ),
    ] = None,
    forget_patients: Annotated[
        bool,
        typer.Option(
            "--forget-patients",
            help="Store no digests of the patients' ids. The predictions stay the same, but "
            "`evaluate` can no longer recognise a training patient by id.",
        ),
    ] = False,
    exact: Exact = False,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Train one method on all the bags, and save the model.

    `predict`, `evaluate` and `explain` use the model file. It records how FILE was read, so that
    they read new bags in the same way. Loading it unpickles nothing, and runs no code of yours
    unless you allow that with --trusted. To find out which method suits your data, run `compare`
    first.

    The file holds no ids of bags. But some methods predict from training instances, and their
    files hold those. The command then says so, and you should share the file only as you would
    share the data.

    If the data names patients or other groups, the file holds a digest of each id, so that
    `evaluate` can leave those patients out. A digest is a number from which the id cannot be read.
    Anyone who has the file can still test whether a given id was in training. To prevent that,
    give --forget-patients.

    \b
    Examples:
      bagspace fit bags.csv --out model.skops
      bagspace fit bags.csv --positive tumour --sensitivity 0.9 --out m.skops
      bagspace fit bags.csv --method mind --param measure=minmin --out m.skops
      bagspace fit bags.csv --method my_method.QuantileSVM --out m.skops
      bagspace fit mols.csv --label pKi --group scaffold --out m.skops
    """
    check_file(out, input_files(file, reading))
    check_replaceable(out, _is_a_model, "fit")
    check_device(device)

    from bagspace.bags.gaps import Gaps
    from bagspace.launch import one_method
    from bagspace.launch.targets import positive_advice
    from bagspace.models.fitting import fit_model, goal_of

    goal, parameters = goal_of(sensitivity, specificity), read_parameters(param)
    entry = one_method.named_method(method, parameters)
    dataset = read(file, reading)
    y, label = targets(dataset, positive, file)
    model = one_method.unfitted(entry, dataset.task, threads(cores))
    is_unclear = dataset.task == CLASSIFICATION.name and label is None and len(set(y.tolist())) == 2
    if is_unclear and model.needs_pos_label:
        raise ValueError(f"{method} must know which class to detect: give " + positive_advice(y))
    for warning in dataset.leaks:
        tell("warning", warning)
    fits = _FITS_FOR_A_THRESHOLD if goal else 1
    model.set_params(**one_method.shortcuts(entry, dataset, y, fits, exact=exact))
    put_on_device(model, device)

    # With a rule for gaps the model stores fill values, in case a new file needs --impute.
    gaps = dataset.bags.gaps or Gaps.at([], [], dataset.bags.matrix.shape, "median")
    bags = dataset.bags.replace(gaps=gaps)
    with progress(f"Fitting {method}") as advance:
        if "source" in model.get_params():
            model.set_params(source=one_method.ReportingSource(advance))
        model = fit_model(
            model, bags, y, positive=label, sensitivity=sensitivity, specificity=specificity
        )
    with progress("Saving"):
        info = one_method.save_checked(model, out, bags, forget_patients=forget_patients)

    if hasattr(model, "summary"):
        if hasattr(model, "views_"):
            say("AutoMIL gives a weight to each of these views, which are ways to describe a bag:")
        for line in (*model.summary().splitlines(), ""):
            say(line)
    size = f"{counted(len(bags), 'bag')} with {counted(bags.n_features, 'feature')}"
    if covariates := len(getattr(model, "covariate_names_in_", ())):
        size += f" and {counted(covariates, 'covariate')}"
    say(f"Fitted the method {method} to {size}, and wrote {out}.")
    for sentence in (*_how_it_predicts(model, is_unclear=is_unclear), *_about_the_file(info)):
        say(sentence)


def _how_it_predicts(model: Any, *, is_unclear: bool) -> Iterator[str]:
    """Yield sentences on how to read the model's scores. `is_unclear` means no positive class."""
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
        yield approximation_note(approximation)


def _about_the_file(info: "ModelInfo") -> Iterator[str]:
    """Yield sentences on what the file holds that its user should know before sharing it."""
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
        yield f"The model holds your code. To let predict, explain and evaluate run it, give {flag}"


def _is_a_model(path: Path) -> bool:
    from bagspace.models import model_info

    return bool(model_info(path))
