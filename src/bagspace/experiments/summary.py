"""The report of a comparison on one dataset, and its test by permuted targets."""

from collections.abc import Iterator
from dataclasses import replace

from bagspace.evaluation.records import Cell
from bagspace.experiments._experiment import EVERY_TASK, Experiment, single
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import OfOneDataset, Output, TableOutput
from bagspace.experiments.comparison import COMPARISON
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL

_WITH_CLASSES = (CLASSIFICATION.name, MULTILABEL.name)
_VIEWS = (
    OfOneDataset(
        part="ranking",
        baselines=("mean_pool", "covariates"),
        tables=(
            TableOutput(
                "summary", "Ranking", "The methods are tested on the same bags, best first."
            ),
        ),
        figures=(Output("ranking", "Scores and their intervals", "The ranking as a figure."),),
    ),
    OfOneDataset(
        part="pairs",
        only_with="models",
        tables=(TableOutput("pairs", "The models in pairs", "Each pair, on the same bags."),),
    ),
    OfOneDataset(
        part="metrics",
        tables=(TableOutput("metrics", "Every metric", "Each method's score and its interval."),),
    ),
    OfOneDataset(
        part="decisions",
        tasks=(CLASSIFICATION.name,),
        tables=(
            TableOutput(
                "decisions",
                "Decisions at the threshold",
                "Sensitivity and specificity are the shares of the positive and of the other bags "
                "that get their right class. The predictive values are the shares of the positive "
                "and of the negative decisions that are right.",
            ),
        ),
    ),
    OfOneDataset(
        part="subgroups",
        only_with="by",
        tables=(TableOutput("subgroups", "Subgroups", "The scores within each subgroup."),),
        figures=(Output("subgroups", "Scores by subgroup", "The subgroups as a forest plot."),),
    ),
    OfOneDataset(
        part="curves",
        tasks=_WITH_CLASSES,
        figures=(
            Output(
                "roc",
                "ROC curves",
                "A curve gives the share of a class that is found, at each rate of false alarms.",
            ),
            Output(
                "precision_recall",
                "Precision and recall",
                "Precision is the share of the flagged bags that belong to the class. Recall is "
                "the share of the class that is flagged.",
            ),
        ),
    ),
    OfOneDataset(
        part="confusion",
        tasks=(CLASSIFICATION.name,),
        figures=(
            Output(
                "confusion",
                "Confusion matrix",
                "The bags of each true class are counted by their predicted class.",
            ),
        ),
    ),
    OfOneDataset(
        part="classes",
        tasks=_WITH_CLASSES,
        tables=(
            TableOutput(
                "classes", "Results per class", "Each class is scored against all the others."
            ),
        ),
    ),
    OfOneDataset(
        part="calibration",
        tasks=_WITH_CLASSES,
        figures=(
            Output(
                "calibration",
                "Calibration",
                "If the predicted probabilities are right, the points lie on the diagonal.",
            ),
        ),
    ),
    OfOneDataset(
        part="predicted",
        tasks=(REGRESSION.name,),
        figures=(Output("predicted", "Predicted against observed", "Each point is a test bag."),),
    ),
    OfOneDataset(
        part="kaplan_meier",
        tasks=(SURVIVAL.name,),
        tables=(
            TableOutput(
                "hazard_ratios",
                "Hazard ratios",
                "The rate of the event at a higher predicted risk, divided by that at a lower one. "
                "A ratio of 1 means that the risk tells nothing.",
            ),
        ),
        figures=(
            Output(
                "kaplan_meier",
                "Survival by predicted risk",
                "Kaplan-Meier curves of the test bags with a low and with a high risk.",
            ),
        ),
    ),
    OfOneDataset(
        part="errors",
        tables=(
            TableOutput(
                "errors",
                "The bags with the worst predictions",
                "Such a bag may have a wrong target or be an outlier, more so if all methods fail.",
            ),
            TableOutput(
                "groups",
                "The groups with most errors",
                "The errors are counted for each group of bags.",
            ),
        ),
    ),
    OfOneDataset(
        part="bag_map",
        figures=(
            Output(
                "bag_map",
                "Map of the bags",
                "Bags with similar instances lie together. If they gather by a batch or a group "
                "more than by their target, a method may learn where a bag comes from.",
            ),
        ),
    ),
    OfOneDataset(
        part="drivers",
        tables=(
            TableOutput(
                "drivers",
                "How stable that is",
                "This counts the folds in which each of those differences is found.",
            ),
        ),
        figures=(
            Output(
                "drivers",
                "What drove the scores",
                "This shows how the highest-scoring instances of the test bags differ from the "
                "others. It describes the model, and shows no cause.",
            ),
        ),
    ),
)


def _permuted(scope: Scope) -> Iterator[Cell]:
    cells = scope.named(scope.methods if scope.settings["permutations"] else (), permuted=True)
    return (cell for cell in cells if cell.predictions is None)


SUMMARY = Experiment(
    name="summary",
    about="Writes [the report of one dataset](../how-to/compare-methods.md). It needs a comparison "
    "of a single dataset without `published: true`. If that dataset is your own, this report "
    "replaces Tables 1 and 5.",
    place=11,
    topic="Results",
    settings={
        "permutations": single(
            "Test whether the scores beat chance, by this many more runs with shuffled labels.",
            {"type": "integer", "minimum": 0, "maximum": 10_000},
            default=0,
        ),
        "refit": single(
            "Fit the best method again, to report how well its probabilities are calibrated and "
            "what drove its scores.",
            {"type": "boolean"},
            default=True,
        ),
    },
    implied_by="methods",
    follows=COMPARISON.name,
    tasks=EVERY_TASK,
    views=_VIEWS,
)
PERMUTATIONS = replace(
    SUMMARY,
    name="permutations",
    place=12,
    part_of=SUMMARY.name,
    cells=_permuted,
    repeats="permutations",
    views=(),
)
EXPERIMENTS = [SUMMARY, PERMUTATIONS]
