"""`bagspace evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from bagspace.cli._inputs import input_files
from bagspace.cli._models import Trust, load
from bagspace.cli._options import Cores, Device, Reading, reads_bags
from bagspace.cli._outputs import check_apart, check_folder
from bagspace.cli._reports import By, Style, Title
from bagspace.io.errors import counted
from bagspace.utils.console import progress, say, show_table, tell
from bagspace.utils.devices import check_device
from bagspace.utils.hashing import stamp


@reads_bags(labels=True)
def evaluate(
    models: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL...", help="One or more files from `bagspace fit`."),
    ],
    file: Annotated[
        Path, typer.Argument(metavar="DATA", help="Labelled bags: a table, or a folder of files.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")],
    by: By = None,
    new_patients: Annotated[
        bool,
        typer.Option(
            "--new-patients",
            help="The patients are other people than in training, even where their ids are the "
            "same, as when each hospital numbers its own.",
        ),
    ] = False,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The metric to lead with.  [default: auc, r2 or c_index]"
        ),
    ] = None,
    style: Style = None,
    title: Title = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an evaluation of other data in DIR.")
    ] = False,
    trust: Trust = None,
    device: Device = "cpu",
    cores: Cores = None,
    *,
    reading: Reading,
) -> None:
    """Score saved models on labelled bags, and report on them. Nothing is fitted.

    DATA is read as each model's training data was, unless options say otherwise. Bags and patients
    that were in training are left out and counted. Several models are compared in pairs.

    \b
    Examples:
      bagspace evaluate model.skops external.csv --out validation
      bagspace evaluate model.skops slides/ --label-table clinical.csv --by site --out validation
      bagspace evaluate auto.skops mind.skops external.csv --out validation
    """
    from bagspace.evaluation.fitted_models import require_one_problem
    from bagspace.evaluation.labelled_bags import read_for_models
    from bagspace.launch import evaluation_folder
    from bagspace.launch.evaluation import named, run_evaluation
    from bagspace.launch.evaluation_report import EvaluationRequest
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
    data = inputs[0].resolve()
    request = EvaluationRequest(
        title=title or (data.name if data.is_dir() else data.stem),
        sources=sources,
        model_files=files,
        metric=metric,
        style=style,
        new_patients=new_patients,
        file_name=data.name,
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
