"""`bagspace compare`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._inputs import input_files, read, targets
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
from bagspace.cli._outputs import check_apart, check_folder
from bagspace.cli._reports import By, Style, Title
from bagspace.io.errors import counted
from bagspace.io.split_folder import splits_path
from bagspace.launch import defaults
from bagspace.launch.process import about_to_compare, run_comparison
from bagspace.tasks.catalog import METRICS
from bagspace.utils.console import listed, progress, say, tell
from bagspace.utils.devices import check_device
from bagspace.utils.files import read_typed
from bagspace.utils.hashing import stamp

if TYPE_CHECKING:
    from bagspace.io import Dataset
    from bagspace.launch.sizing import Forecast


@reads_bags(labels=True, splits=True)
@about_to_compare()
def compare(
    file: File,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,...",
            help="Built-in names, or import paths of your own classes.  "
            f"[default: those of {', '.join(defaults.METHODS)} that suit the data]",
        ),
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[METHOD.]NAME=VALUE",
            help="A parameter of one method, or of all that have it. Can be repeated.",
        ),
    ] = None,
    positive: Positive = None,
    by: By = None,
    test: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A fixed test set, in place of folds. To test a saved model, use `evaluate`.",
        ),
    ] = None,
    folds: Annotated[
        int, typer.Option(min=2, metavar="N", help="Fewer are used where a class is small.")
    ] = defaults.FOLDS,
    repeats: Annotated[
        int, typer.Option(min=1, metavar="N", help="Repeats of the cross-validation.")
    ] = defaults.REPEATS,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"Rank by one of {', '.join(METRICS)}.  [default: auc, r2 or c_index]",
        ),
    ] = None,
    permutations: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Test against chance by N fits to permuted targets."),
    ] = 0,
    scaling: Annotated[
        str,
        typer.Option(
            metavar="fold|dataset|none",
            help="Z-score by each fold's training bags, once by all bags (quicker), or not.",
        ),
    ] = defaults.SCALING,
    refit: Annotated[
        bool,
        typer.Option(help="Fit the best method again, for its calibration and what drove it."),
    ] = True,
    style: Style = None,
    title: Title = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides the splits.")] = 0,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="The CPU time that one fold may take.")
    ] = defaults.TIME_LIMIT,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Fit again the folds that failed before.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a comparison of other data in DIR.")
    ] = False,
    exact: Exact = False,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Cross-validate several methods on a file, and report on them.

    Run again with the same DIR, it repeats only what has changed. A DIR that holds the comparison
    of other data is refused.

    \b
    Examples:
      bagspace compare bags.csv --out comparison
      bagspace compare conformers.csv --out comparison --positive active --group scaffold
      bagspace compare slides/ --label-table clinical.csv --keep matched --out comparison
      bagspace compare slides/ --label-table clinical.csv --by site --out comparison
      bagspace compare train.csv --test test.csv --out comparison --methods mind,miles
      bagspace compare bags.csv --out comparison --param mind.measure=minmin --permutations 99
      bagspace compare cells.csv --time months --event relapse --covariates age,stage --out risk
    """
    from bagspace.launch.comparison import (
        RESULTS,
        Request,
        check_results_folder,
        prepare_comparison,
        taken,
    )
    from bagspace.launch.methods import method_entries
    from bagspace.study.provenance.folder import other_data
    from bagspace.study.steps.bags import handed_over

    reading |= {"by": by} if by else {}
    check_folder(out)
    for name in RESULTS:
        check_apart(out / name, [test, *input_files(file, reading)])
    check_results_folder(out)
    if (earlier := other_data(out, [{"path": file.expanduser()}])) and not overwrite:
        raise taken(out, listed(earlier), "--overwrite")
    request = Request(
        methods=method_entries(methods) if methods else None,
        parameters=read_parameters(param),
        folds=folds,
        repeats=repeats,
        metric=metric,
        scaling=scaling,
        seed=seed,
        permutations=permutations,
        refit=refit,
        style=style,
        time_limit=time_limit,
        exact=exact,
        device=check_device(device),
        retry_failed=retry_failed,
    )
    stamps = [stamp(p) for p in (test, *input_files(file, reading)) if p and Path(p).exists()]
    dataset = read(file, reading, test)
    y, label = targets(dataset, positive, file)
    for warning in dataset.leaks:
        tell("warning", warning)
    source = _source(file, test, reading)
    both = f"{source['title']}, tested on {test.stem}" if test else None
    config, expected, cores = prepare_comparison(
        request,
        dataset,
        (y, label),
        source,
        out,
        cores=threads(cores),
        replaces=bool(earlier),
        tell=tell,
        title=title or both,
    )
    _announce(config, dataset, expected, cores)

    dataset = replace(dataset, positive=None if label is None else str(label))
    with progress("Comparing") as advance, handed_over(dataset, stamps, out / ".snakemake"):
        del dataset  # The jobs need the memory.
        causes = run_comparison(config, out, cores, advance)
    for cause in causes:
        tell("error", cause)
    if causes:
        raise typer.Exit(1)
    show_comparison(out)


def _source(file: Path, test: Path | None, reading: Reading) -> dict[str, Any]:
    """The dataset's title and files, with paths that hold in the results' folder too."""
    from bagspace.launch.comparison import absolute

    path = Path(absolute(file))
    source = {"title": path.resolve().name if path.is_dir() else path.stem, **reading}
    source["path"] = str(path)
    if test:
        source["test"] = absolute(test)
    if tables := [*map(absolute, reading.get("label_table", ()))]:
        source["label_table"] = tables if tables[1:] else tables[0]
    if splits := splits_path(reading.get("splits")):
        source["splits"] = absolute(splits)
    return source


def _announce(config: dict[str, Any], dataset: "Dataset", expected: "Forecast", cores: int) -> None:
    from bagspace.launch.sizing import in_bytes, in_words

    (entry,), protocol = config["datasets"], f"{config['repeats']} x {config['folds']} folds"
    if dataset.splits is not None:
        given = f"{counted(len(dataset.splits), 'split')} from {entry.get('splits')}"
        protocol = f"tested on {entry['test']}" if "test" in entry else given
    methods, bags = counted(len(config["methods"]), "method"), counted(len(dataset.bags), "bag")
    say(f"Comparing {methods} on {bags}, {protocol}.")
    if expected.unknown:
        say(f"Estimated time: not known, and nor is the memory, for {listed(expected.unknown)}.")
        return
    say(
        f"Estimated time: {in_words(expected.seconds)} on {counted(cores, 'core')}, with "
        f"{in_bytes(expected.memory)} of memory a job and "
        f"{in_bytes(expected.cache + expected.results)} of disk."
    )


def show_comparison(folder: Path) -> None:
    """Print the ranking, the failures and the page's path."""
    from bagspace.reporting.page.section import Section
    from bagspace.study.run.messages import SUMMARY_SECTION, read_failures, show_ranking

    show_ranking([folder / SUMMARY_SECTION])
    failures, is_any_ok = read_failures(folder)
    for text in (*read_typed(folder / SUMMARY_SECTION, Section).cautions, *failures):
        tell("warning", text)
    say(f"Report: {folder / 'report.html'}")
    if not is_any_ok:
        raise ValueError("Every fold failed")
