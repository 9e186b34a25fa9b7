"""`bagspace evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from bagspace.cli._inputs import input_files, load
from bagspace.cli._options import By, Cores, Device, RankBy, Style, Title, Trust
from bagspace.cli._outputs import check_apart, check_folder
from bagspace.cli._reading import Reading, reads_bags
from bagspace.io.errors import counted
from bagspace.utils.console import progress, say, show_table, tell
from bagspace.utils.devices import check_device
from bagspace.utils.hashing import stamp


@reads_bags(labels=True)
def evaluate(
    models: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL...", help="One or more model files from `bagspace fit`."),
    ],
    file: Annotated[
        Path,
        typer.Argument(
            metavar="DATA",
            help="The labelled test bags: a table with a row per instance, or a folder with a file "
            "per bag.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the report in.")],
    new_patients: Annotated[
        bool,
        typer.Option(
            "--new-patients",
            help="Declare that no test patient was in training, so that their ids are not "
            "compared. Give it if each hospital numbers its own patients, or if the ids of one "
            "side are not known.",
        ),
    ] = False,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite",
            help="Replace an evaluation of other data in DIR. Your own files there stay.",
        ),
    ] = False,
    trust: Trust = None,
    metric: RankBy = None,
    by: By = None,
    style: Style = None,
    title: Title = None,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Score saved models on labelled bags that they have not seen.

    Use this to validate a model on another cohort. Nothing is fitted or chosen on DATA, which is
    read as the training data was unless you give other options. Several models are scored on the
    same bags, and compared in pairs.

    Bags that were in training are left out and counted, and so are all other bags of the training
    patients. If only the model or only DATA names patients, an overlap cannot be ruled out. The
    command then stops, and asks for --group or --new-patients.

    \b
    It prints the result, and writes these files in DIR:
      report.html        the metrics with their intervals, and the figures
      tables/, figures/  each table and figure as a file of its own
      predictions.csv    a row per model and bag, with its label and score
      provenance.json    the options, and checksums of the models and data

    \b
    Examples:
      bagspace evaluate model.skops external.csv --out validation
      bagspace evaluate m.skops slides/ --label-table l.csv --by site --out v
      bagspace evaluate auto.skops mind.skops external.csv --out validation
    """
    from bagspace.evaluation.fitted_models import require_one_problem
    from bagspace.evaluation.labelled_bags import read_for_models
    from bagspace.launch import evaluation_folder
    from bagspace.launch.evaluation import named, run_evaluation
    from bagspace.launch.evaluation_report import EvaluationRequest
    from bagspace.launch.reports import title_of
    from bagspace.models import stored_recipe

    inputs = [Path(path).expanduser() for path in input_files(file, reading) if path]
    check_folder(out)
    for name in evaluation_folder.RESULTS:
        check_apart(out / name, [*models, *inputs])
    check_device(device)
    sources = [
        {"source": str(path.resolve()), "checksum": stamp(path) if path.exists() else ""}
        for path in inputs
    ]
    evaluation_folder.check(out, sources[0], overwrite=overwrite)

    files = named(models)
    fitted = {name: load(path, trust, cores, device) for name, path in files.items()}
    require_one_problem(fitted)
    reading |= {"by": by} if by else {}
    recipes = {name: stored_recipe(path) for name, path in files.items()}
    with progress(f"Reading {file.name}") as advance:
        asked = reading | {"device": device, "progress": advance}
        dataset, read_for = read_for_models(file, fitted, recipes, asked)
    request = EvaluationRequest(
        title=title or title_of(file),
        sources=sources,
        model_files=files,
        metric=metric,
        style=style,
        new_patients=new_patients,
        file_name=file.resolve().name,
        options=reading,
    )
    with progress("Evaluating") as advance:
        result, section = run_evaluation(fitted, dataset, read_for, request, out, tell, advance)

    count = counted(len(result.predictions) // len(fitted), "bag")
    say(f"Evaluated {counted(len(fitted), 'model')} on {count}.")
    if table := section.standings:
        rows = ([*names[:2], *(entry.text for entry in own)] for names, own in table.rows)
        say()
        show_table(["Rank", "Model", *table.columns], rows, right=[0, 2])
        say()
    say(" ".join(section.verdict))
    say(f"Report: {result.report}")
