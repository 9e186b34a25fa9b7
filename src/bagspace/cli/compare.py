"""`bagspace compare`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bagspace.cli._inputs import input_files, read, targets
from bagspace.cli._options import (
    By,
    Cores,
    Device,
    Exact,
    File,
    Positive,
    RankBy,
    Style,
    Title,
    machine_option,
    read_parameters,
    report_option,
    threads,
)
from bagspace.cli._outputs import check_apart, check_folder
from bagspace.cli._reading import Reading, reads_bags
from bagspace.io.errors import counted
from bagspace.io.split_folder import splits_path
from bagspace.launch import defaults
from bagspace.launch.process import about_to_compare, run_comparison
from bagspace.utils.console import first_few, progress, say, tell
from bagspace.utils.devices import check_device
from bagspace.utils.files import read_typed
from bagspace.utils.hashing import stamp

if TYPE_CHECKING:
    from bagspace.io import Dataset
    from bagspace.study.costs import Forecast

_testing_option = partial(typer.Option, rich_help_panel="Cross-validation")


@reads_bags(labels=True, splits=True)
@about_to_compare()
def compare(
    file: File,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the results in.")],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,...",
            help="The methods to compare: built-in names, or the import paths of your own classes. "
            f"The default is those of {', '.join(defaults.METHODS)} that suit the data.",
        ),
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[METHOD.]NAME=VALUE",
            help="Set a parameter. mind.measure=minmin sets it for one method, and C=10 for every "
            "built-in method that has it. Can be repeated.",
        ),
    ] = None,
    positive: Positive = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite",
            help="Replace a comparison of other data in DIR. Your own files there stay.",
        ),
    ] = False,
    folds: Annotated[
        int,
        _testing_option(
            min=2,
            metavar="N",
            help="The number of folds. Fewer are used if the smallest class, the rarest label or "
            "the event has fewer bags or groups than this.",
        ),
    ] = defaults.FOLDS,
    repeats: Annotated[
        int,
        _testing_option(
            min=1, metavar="N", help="How often to repeat the cross-validation with other folds."
        ),
    ] = defaults.REPEATS,
    seed: Annotated[
        int, _testing_option(min=0, metavar="N", help="The random seed that decides the folds.")
    ] = 0,
    test: Annotated[
        Path | None,
        _testing_option(
            metavar="FILE",
            help="Train on all the bags and test on those of this file, in place of folds. To test "
            "a saved model, use `evaluate`.",
        ),
    ] = None,
    scaling: Annotated[
        str,
        _testing_option(
            metavar="fold|dataset|none",
            help="How to z-score the features. `fold` uses each fold's training bags. `dataset` "
            "uses all the bags, test bags too, and is quicker. `none` leaves them as they are.",
        ),
    ] = defaults.SCALING,
    permutations: Annotated[
        int,
        _testing_option(
            min=0,
            metavar="N",
            help="Test whether the scores beat chance, by running again N times with shuffled "
            "labels. Take 99 or more.",
        ),
    ] = 0,
    metric: RankBy = None,
    by: By = None,
    refit: Annotated[
        bool,
        report_option(
            help="Whether to fit the best method again, to report how well its probabilities are "
            "calibrated and what drove its scores."
        ),
    ] = True,
    style: Style = None,
    title: Title = None,
    time_limit: Annotated[
        float,
        machine_option(
            metavar="SECONDS",
            help="The CPU time that one method may take for one fold, after which that fold fails.",
        ),
    ] = defaults.TIME_LIMIT,
    retry_failed: Annotated[
        bool, machine_option("--retry-failed", help="Try again the folds that failed before.")
    ] = False,
    exact: Exact = False,
    cores: Cores = None,
    device: Device = "cpu",
    *,
    reading: Reading,
) -> None:
    """Cross-validate several methods, and rank them.

    Every method is trained and tested on the same folds. The printed table gives each method's
    score with its interval, whether it is clearly worse than the best, and how it differs from
    simple baselines. Scores are multiplied by 100, except in regression.

    \b
    It writes, among others, these files in DIR:
      report.html              the ranking, with figures and explanations
      tables/, figures/        each table and figure as a file of its own
      scores.csv               the score of each method in each fold
      predictions/             each bag's held-out predictions
      .snakemake/compare.log   the log of the workflow that did the work

    If you run it again with the same DIR, it repeats only what has changed. It refuses a DIR that
    holds the comparison of other data. A file that was edited, moved or copied counts as the same
    data. The first run after installing takes some seconds longer, since it compiles code.

    \b
    Examples:
      bagspace compare bags.csv --out comparison
      bagspace compare mols.csv --positive active --group scaffold --out mols
      bagspace compare slides/ --label-table clinic.csv --by site --out sites
      bagspace compare train.csv --test test.csv --methods mind,miles --out two
      bagspace compare cells.csv --time months --event relapse --out risk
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
    if (earlier := other_data(out, [{"path": file}])) and not overwrite:
        raise taken(out, first_few(earlier), "--overwrite")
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
    """Return the dataset's entry for the config, with paths that are valid from any folder."""
    from bagspace.launch.comparison import absolute
    from bagspace.launch.reports import title_of

    source = {"title": title_of(file), **reading, "path": absolute(file)}
    if test:
        source["test"] = absolute(test)
    if tables := [*map(absolute, reading.get("label_table", ()))]:
        source["label_table"] = tables if tables[1:] else tables[0]
    if splits := splits_path(reading.get("splits")):
        source["splits"] = absolute(splits)
    return source


def _announce(config: dict[str, Any], dataset: "Dataset", expected: "Forecast", cores: int) -> None:
    """Print what will be compared, and how much time, memory and disk that should take."""
    from bagspace.launch.sizing import in_bytes, in_words

    (entry,), protocol = config["datasets"], f"{config['repeats']} x {config['folds']} folds"
    if dataset.splits is not None:
        given = f"{counted(len(dataset.splits), 'split')} from {entry.get('splits')}"
        protocol = f"tested on {entry['test']}" if "test" in entry else given
    methods, bags = counted(len(config["methods"]), "method"), counted(len(dataset.bags), "bag")
    say(f"Comparing {methods} on {bags}, {protocol}.")
    if expected.unknown:
        say(f"Estimated time: not known for {first_few(expected.unknown)}, and nor is the memory.")
        return
    say(
        f"Estimated time: {in_words(expected.seconds)} on {counted(cores, 'core')}, with "
        f"{in_bytes(expected.memory)} of memory per job and "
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
