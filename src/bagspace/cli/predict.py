"""`bagspace predict`."""

import math
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bagspace.cli._inputs import input_files, model_and_dataset
from bagspace.cli._options import Cores, Device, File, ModelFile, Trust
from bagspace.cli._outputs import check_file, check_replaceable, table_with
from bagspace.cli._reading import Reading, reads_bags
from bagspace.io.errors import counted
from bagspace.utils.console import first_few, progress, say, tell
from bagspace.utils.text import write_csv

if TYPE_CHECKING:
    from pandas import DataFrame

_IS_OURS = table_with(
    "bag,(label,score|label,score_.*|predicted|predicted,lower,upper,far|risk(,risk_group)?)"
    "(,(probability|survival)_.*)?,in_training",
    numbers="score(_.*)?|predicted|risk",
)


@reads_bags(labels=False)
def predict(
    model: ModelFile,
    file: File,
    out: Annotated[Path, typer.Option(metavar="CSV", help="The .csv file to write.")],
    probabilities: Annotated[
        bool,
        typer.Option("--probabilities", help="Add a column with the probability of each class."),
    ] = False,
    level: Annotated[
        float,
        typer.Option(
            metavar="SHARE",
            help="For regression, the share of true values that the intervals should cover.",
        ),
    ] = 0.9,
    times: Annotated[
        str | None,
        typer.Option(
            metavar="T,T,...",
            help="For survival, add the probability of no event by each of these times, in the "
            "unit of the training data.",
        ),
    ] = None,
    trust: Trust = None,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Write what a saved model predicts for each bag.

    FILE needs no labels. It is read as the training data was, unless you give other options.
    Features and covariates are matched by name, and a missing one is an error. Columns without a
    header must be in the same order as in training.

    \b
    The table has a row per bag, with those of these columns that apply:
      bag                  the bag's id
      label                the predicted class, or all predicted labels
      score                higher for the positive class, which is predicted
                           above 0 or above the model's threshold; of three
                           or more classes, the predicted one's score
      score_<label>        a score for each label, if a bag can have several
      probability_<class>  with --probabilities; a score is no probability
      predicted            for regression, the predicted value
      lower, upper         the interval around that value
      far                  1 if the bag is unlike every training bag
      risk                 for survival, higher if the event comes sooner
      risk_group           high or low, by the median risk in training
      survival_<time>      with --times, the probability of no event by then
      in_training          1 if a training bag had the same instances, so
                           that the prediction says nothing of how good the
                           model is; empty if the model cannot tell

    A training bag is recognised by its values, to about seven digits, whatever its id and the order
    of its rows. A bag with one instance more or less is not recognised.

    \b
    Examples:
      bagspace predict model.skops new.csv --out predictions.csv
      bagspace predict model.skops slides/ --probabilities --out slides.csv
      bagspace predict relapse.skops new.csv --times 12,24 --out risks.csv
    """
    check_file(out, [model, *input_files(file, reading)], (".csv",))
    check_replaceable(out, _IS_OURS, "predict")
    moments = None if times is None else _numbers(times)
    estimator, dataset = model_and_dataset(model, file, reading, cores, trust, device)

    from bagspace.models.predict import decision_threshold, positive_class, predict_bags

    with progress("Predicting") as advance:
        table = predict_bags(
            estimator,
            dataset.bags,
            probabilities=probabilities,
            level=level,
            times=moments,
            progress=advance,
        )
    write_csv(out, table.columns, table.itertuples(index=False))
    say(f"Predicted {counted(len(table), 'bag')} ({_tally(table)}), and wrote {out}.")
    if (threshold := decision_threshold(estimator)) is not None:
        say(f"The model predicts {positive_class(estimator)!r} for a score above {threshold:.4g}.")
    if "risk" in table and "risk_group" not in table:
        tell("note", "The model has no risk cut-off. To get a `risk_group`, fit it again.")
    if "lower" in table and table["lower"].iloc[0] == -math.inf:
        fact = f"The model was trained on too few bags or groups for a {100 * level:g} % interval"
        tell("warning", f"{fact}. Give a lower --level.")
    if "far" in table and (far := table["bag"][table["far"] > 0].tolist()):
        fact = "These bags lie far from every training bag, so their intervals may not hold"
        tell("warning", f"{fact}: {first_few(far)}")


def _numbers(times: str) -> list[float]:
    try:
        return [float(time) for time in times.split(",")]
    except ValueError:
        raise ValueError(f"--times takes numbers, such as 12,24, and not {times!r}") from None


def _tally(table: "DataFrame") -> str:
    """Sum up the predictions in a few words."""
    if "label" not in table:
        span = f"{table.iloc[:, 1].min():.4g} to {table.iloc[:, 1].max():.4g}"
        if "risk_group" not in table:
            return span
        return f"risks of {span}, {(table['risk_group'] == 'high').sum():,} of them high"
    counts = Counter(table["label"]).most_common()
    return first_few(
        [f"{n:,} as {label!r}" if label != "" else f"{n:,} with none" for label, n in counts]
    )
