"""`bagspace predict`."""

import math
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bagspace.cli._inputs import input_files, model_and_bags
from bagspace.cli._options import Cores, File, ModelFile, Reading, reads_bags
from bagspace.cli._outputs import check_file, check_replaceable, table_with
from bagspace.io.errors import counted
from bagspace.utils.console import listed, progress, say, tell
from bagspace.utils.text import write_csv

if TYPE_CHECKING:
    from pandas import DataFrame

_IS_OURS = table_with(
    "bag,(label,score|label,score_.*|predicted|predicted,lower,upper,far|risk)"
    "(,probability_.*)?,in_training",
    numbers="score(_.*)?|predicted|risk",
)


@reads_bags(labels=False)
def predict(
    model: ModelFile,
    file: File,
    out: Annotated[Path, typer.Option(metavar="CSV", help="The table to write.")],
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column for each class's probability.")
    ] = False,
    level: Annotated[
        float,
        typer.Option(
            metavar="SHARE",
            help="For regression: the share of true values that the intervals should cover.",
        ),
    ] = 0.9,
    cores: Cores = None,
    *,
    reading: Reading,
) -> None:
    """Write what a model predicts for each bag.

    Each bag gets a `label` and a `score`, or for survival a `risk`. For regression it gets a
    `predicted` value, an interval from `lower` to `upper`, and `far` if it is unlike every training
    bag. Features and covariates are matched by name. The file needs no labels, and is read as the
    training file was unless options say otherwise.

    \b
    Examples:
      bagspace predict model.skops new.csv --out predictions.csv
      bagspace predict model.skops slides/ --out predictions.csv --probabilities
    """
    check_file(out, [model, *input_files(file, reading)], (".csv",))
    check_replaceable(out, _IS_OURS, "predict")
    estimator, bags = model_and_bags(model, file, reading, cores)

    from bagspace.models import predict_bags

    with progress("Predicting") as advance:
        table = predict_bags(
            estimator, bags, probabilities=probabilities, level=level, progress=advance
        )
    write_csv(out, table.columns, table.itertuples(index=False))
    say(f"Predicted {counted(len(bags), 'bag')} ({_tally(table)}), and wrote {out}.")
    if "lower" in table and table["lower"].iloc[0] == -math.inf:
        tell("warning", f"The model had too few bags or groups for a {100 * level:g} % interval.")
    if "far" in table and (far := table["bag"][table["far"] > 0].tolist()):
        tell("warning", f"Far from every training bag, so that no interval may hold: {listed(far)}")


def _tally(table: "DataFrame") -> str:
    if "label" not in table:
        return f"{table.iloc[:, 1].min():.4g} to {table.iloc[:, 1].max():.4g}"
    counts = Counter(table["label"]).most_common()
    return listed(
        [f"{n:,} as {label!r}" if label != "" else f"{n:,} with none" for label, n in counts]
    )
