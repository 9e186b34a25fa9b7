"""Every learner and every command, in every task: on small data, and on ten times as much.

The data grow once in the number of bags and once in the size of each bag. Ten times the data may
take ten times as long, or a hundred times where all pairs are compared, and half as much again.
"""

import io
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bagspace.learners.catalog import Method, builtin_methods
from bagspace.tasks.catalog import TASKS
from bagspace.utils.text import write_csv
from benchmarks.commands import bagspace
from benchmarks.harness import Case, cpu_seconds, process, verdict

# The number of bags, and their mean size.
Shape = tuple[int, int]

SHAPES = ((100, 10), (1000, 10), (100, 100))
_TO_COMPILE = (60, 10)
_WIDTH, _KINDS, _ALLOWANCE = 16, 8, 1.5
_TARGETS: dict[str, dict[str, Any]] = {
    "classification": {"label": "status"},
    "regression": {"label": "level"},
    "survival": {"time": "months", "event": "relapse"},
    "multilabel": {"label": "first,second"},
}


def write_cohort(file: Path, task: str, shape: Shape, first: int = 0) -> None:
    """Write two bags a patient, whose targets follow two rare kinds of instance."""
    rng, (count, size) = np.random.default_rng([1, first]), shape
    kinds, rows = np.random.default_rng(0).normal(size=(_KINDS + 2, _WIDTH)), []
    columns = ",".join(_TARGETS[task].values()).split(",")
    for bag in range(first, first + count):
        shares, age = rng.uniform(0.1, 0.3, 2) * (rng.random(2) < 0.5), rng.integers(40, 80)
        chances = np.r_[shares, (1 - shares.sum()) * rng.dirichlet(np.ones(_KINDS))]
        chosen = rng.choice(len(kinds), rng.integers(size // 2, size * 3 // 2 + 1), p=chances)
        relapse, followed = rng.exponential(40 * np.exp(-6 * shares[0])), rng.uniform(10, 80)
        facts = {
            **dict.fromkeys(("status", "first"), int(shares[0] > 0)),
            "second": int(shares[1] > 0),
            "level": round(rng.normal(10 * shares[0] + age / 40, 0.5), 3),
            "months": round(min(relapse, followed) + 0.1, 1),
            "relapse": int(relapse <= followed),
        }
        start = [f"b{bag}", f"p{bag // 2}", age, "I" * rng.integers(1, 4), *map(facts.get, columns)]
        instances = kinds[chosen] + rng.normal(size=(len(chosen), _WIDTH))
        rows += ([*start, *values] for values in instances.round(4).tolist())
    header = ["bag", "patient", "age", "stage", *columns, *(f"f{k}" for k in range(_WIDTH))]
    write_csv(file, header, rows)


def reading(task: str, *, with_covariates: bool = True) -> dict[str, Any]:
    """The options that read `bags.csv`."""
    rest = {"covariates": "age,stage"} if with_covariates else {"ignore": "age,stage"}
    return {**_TARGETS[task], "group": "patient", **rest}


def _flags(options: dict[str, Any]) -> str:
    return " ".join(f"--{name} {value}" for name, value in options.items())


def _takes_covariates(name: str) -> bool:
    """The learners that serve every task do."""
    return set(builtin_methods()[name].tasks) == set(TASKS)


def in_python(name: str, task: str) -> Callable[[], object]:
    """Read the bags, and return the work: to fit, save, load, predict and score instances."""
    from bagspace.evaluation.specs import import_object
    from bagspace.io.read import read_quietly
    from bagspace.models import load_model, predict_bags, save_model

    data = read_quietly("bags.csv", **reading(task, with_covariates=_takes_covariates(name)))
    model = import_object(builtin_methods()[name].for_task(task).estimator)()

    def work() -> None:
        save_model(model.fit(data.bags, data.named_y), "model.skops")
        loaded = load_model("model.skops")
        predict_bags(loaded, data.bags, probabilities=hasattr(loaded, "classes_"))
        if hasattr(loaded, "instance_scores"):
            loaded.instance_scores(data.bags)

    return work


def by_command(name: str, task: str) -> Callable[[], object]:
    """Return the work of `fit` and `predict`, which run in this process and so import nothing."""
    from bagspace.cli import main

    flags = _flags(reading(task, with_covariates=_takes_covariates(name)))
    fit = f"fit bags.csv {flags} --method {name} --out model.skops"

    def work() -> None:
        for line in (fit, "predict model.skops bags.csv --out predictions.csv"):
            with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
                if main([*line.split(), "--cores", "1"]):
                    raise ValueError(said.getvalue().splitlines()[-1])

    return work


def learner_seconds(prepare: Callable[[], Callable[[], object]], task: str, shape: Shape) -> float:
    with TemporaryDirectory() as folder, chdir(folder):
        write_cohort(Path("bags.csv"), task, shape)
        return cpu_seconds(prepare())


@dataclass(frozen=True, kw_only=True)
class Growth(Case):
    """`power` is 2 for work that compares all pairs, and else 1."""

    task: str
    power: int

    table = "growth"
    header = ("Work", "Small, s", "10 × the bags, s", "10 × their size, s", "Target")

    def _measure(self, thin: int) -> tuple[tuple[str, ...], bool]:
        shapes = [(2 * max(20, count // (2 * thin)), size) for count, size in SHAPES]
        small, *large = seconds = self._seconds(shapes)
        most = _ALLOWANCE * 10**self.power
        target = verdict(f"{most:.0f} × at most", max(large) <= most * small, thin)
        return (*(f"{each:.3g}" for each in seconds), target), True

    def _seconds(self, shapes: list[Shape]) -> list[float]:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class OfLearner(Growth):
    """CPU seconds in one process, after a run that imports and compiles."""

    prepare: Callable[[], Callable[[], object]]

    def _seconds(self, shapes: list[Shape]) -> list[float]:
        with process() as pool:
            timed = pool.map(
                partial(learner_seconds, self.prepare, self.task), [shapes[0], *shapes]
            )
            return [*timed][1:]


@dataclass(frozen=True, kw_only=True)
class OfCommand(Growth):
    """Seconds on the clock, on two cores, with the command's start and with compiled code."""

    command: str

    def _seconds(self, shapes: list[Shape]) -> list[float]:
        command_seconds(self.command, next(iter(TASKS)), _TO_COMPILE)
        return [command_seconds(self.command, self.task, shape) for shape in shapes]


# Each command's arguments, its power, and the command whose output it needs.
_COMMANDS = {
    "inspect": ("bags.csv {flags}", 1, None),
    "fit": ("bags.csv {flags} --out model.skops --cores 2", 2, None),
    "predict": ("model.skops new.csv --out predictions.csv --cores 2", 2, "fit"),
    "explain": ("model.skops new.csv --cores 2", 2, "fit"),
    "evaluate": ("model.skops new.csv --out validation --cores 2", 2, "fit"),
    "distances": ("bags.csv --ignore {others} --out distances.csv --cores 2", 2, None),
    "compare": ("bags.csv {flags} --folds 3 --out out --cores 2", 2, None),
    "study": ("--config out/config.yaml results=again --cores 2", 2, "compare"),
    "trace": ("out/report.html", 1, "compare"),
    "verify": ("out --sample 3", 2, "compare"),
}


@cache
def _folder(task: str, shape: Shape) -> "TemporaryDirectory[str]":
    """It lasts until the run ends, since one command reads what another wrote."""
    folder = TemporaryDirectory()
    write_cohort(Path(folder.name, "bags.csv"), task, shape)
    write_cohort(Path(folder.name, "new.csv"), task, shape, first=shape[0])
    return folder


@cache
def command_seconds(command: str, task: str, shape: Shape) -> float:
    arguments, _, earlier = _COMMANDS[command]
    if earlier:
        command_seconds(earlier, task, shape)
    options, folder = reading(task), Path(_folder(task, shape).name)
    line = arguments.format(flags=_flags(options), others=",".join(options.values()))
    return bagspace(folder, command, *line.split(), cache=folder / command, cores=None).seconds


def _power(method: Method) -> int:
    return 2 if method.matrices or method.cost.per_entry or method.cost.passes else 1


CASES: list[Case] = [
    *(
        OfLearner(
            name=f"breadth-{way}-{name}-{task}",
            work=f"`{name}`, {task}, {words}",
            task=task,
            power=_power(method),
            prepare=partial(prepare, name, task),
        )
        for way, words, prepare in (
            ("python", "in Python", in_python),
            ("fit", "by `fit` and `predict`", by_command),
        )
        for name, method in builtin_methods().items()
        for task in method.tasks
    ),
    *(
        OfCommand(
            name=f"breadth-command-{command}-{task}",
            work=f"`bagspace {command}`, {task}",
            task=task,
            power=power,
            command=command,
        )
        for task in TASKS
        for command, (_, power, _) in _COMMANDS.items()
    ),
]
