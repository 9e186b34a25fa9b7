"""Checks of the tasks and baselines that a study does not make.

    python benchmarks/tasks.py intervals FILE --label pKi --group scaffold
    python benchmarks/tasks.py chance
    python benchmarks/tasks.py torchmil

`intervals` measures how many held-out targets the 90 % intervals hold. `chance` scores every method
on permuted targets. `torchmil` trains that package's ABMIL beside ours on tcga_brca.
"""

import argparse
import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from bagspace import Bags, load_dataset
from bagspace.datasets import load_splits
from bagspace.evaluation.specs import import_object
from bagspace.evaluation.splits import assign_folds, fold_indices
from bagspace.io import read_dataset
from bagspace.learners import AttentionMIL, BagScaler
from bagspace.learners.base.inner_folds import inner_folds
from bagspace.learners.catalog import builtin_methods
from bagspace.tasks.catalog import REGRESSION, TASKS
from bagspace.tasks.multilabel import LabelSets
from bagspace.tasks.regression import quantiles
from bagspace.tasks.survival import outcomes
from bagspace.tasks.target import Predictions

FOLDS = 5


def methods_for(task: str) -> dict[str, Any]:
    able = {name: method for name, method in builtin_methods().items() if task in method.tasks}
    return {name: import_object(method.for_task(task).estimator) for name, method in able.items()}


def intervals(options: argparse.Namespace) -> None:
    data = read_dataset(
        options.file, label=options.label, group=options.group, task=REGRESSION.name
    )
    bags, y, groups = data.bags, data.y, data.groups
    for name, cls in methods_for(REGRESSION.name).items():
        if builtin_methods()[name].needs_covariates:
            continue
        rows = []
        for repeat in range(3):
            folds = assign_folds(bags.ids, quantiles(y), groups, FOLDS, repeat)
            for train, test in (fold_indices(folds, fold) for fold in range(FOLDS)):
                model = cls().fit(bags[train], y[train], groups[train])
                lower, upper = model.predict_interval(bags[test]).T
                is_held = (lower <= y[test]) & (y[test] <= upper)
                rows.append(np.c_[is_held, (upper - lower) / 2, model.is_far(bags[test])])
        held, margin, far = np.concatenate(rows).mean(axis=0)
        print(f"{name}: {held:.1%} held, ± {margin:.2f}, {far:.1%} far", flush=True)


def chance(_options: argparse.Namespace) -> None:
    """Musk1's bags with two covariates, and 10 draws of targets that are unrelated to them."""
    bags, classes = load_dataset("musk1")
    count, table = len(bags), {}
    for task in TASKS.values():
        for draw in range(10):
            rng = np.random.default_rng(draw)
            bags.covariates = {"age": rng.random(count), "site": rng.choice([*"abc"], count)}
            y = {
                "classification": rng.permutation(classes),
                "regression": rng.normal(size=count),
                "survival": outcomes(rng.random(count) < 0.6, rng.exponential(size=count)),
                "multilabel": np.column_stack([rng.permutation(classes) for _ in range(2)]),
            }[task.name]
            for name, cls in methods_for(task.name).items():
                score = _cross_validated(cls, bags, y, task.name, draw)
                table.setdefault((task.name, name), []).append(score)
    scores = pd.DataFrame(table)
    print(pd.DataFrame({"mean": scores.mean(), "se": scores.sem()}).round(3).to_string())


def _cross_validated(cls: Any, bags: Bags, y: Any, task: str, seed: int) -> float:
    kind, metric = TASKS[task].target_class(), TASKS[task].metrics[0]
    target = LabelSets(["a", "b"]) if y.ndim == 2 else kind.of(np.array(["0", "1"]), "1")
    folds, parts = assign_folds(bags.ids, target.balanced(y), None, 3, seed), []
    for train, test in (fold_indices(folds, fold) for fold in range(3)):
        model = cls().fit(bags[train], y[train])
        scores = target.scores(model, bags[test], y[train], probabilities=False)
        parts.append(Predictions(target.truth(y[test]), scores, None))
    parts = [Predictions.pooled(parts)] if metric.pooled else parts
    return float(np.mean([target.metrics(part)[metric.name] for part in parts]))


def torchmil(_options: argparse.Namespace) -> None:
    bags, y = load_dataset("tcga_brca")
    rows = []
    for train, test in load_splits("tcga_brca"):
        ours = AttentionMIL().fit(bags[train], y[train]).decision_function(bags[test])
        theirs = _their_scores(bags[train], y[train], bags[test])
        rows.append([100 * roc_auc_score(y[test], scores) for scores in (ours, theirs)])
        rows[-1].append(np.corrcoef(ours, theirs)[0, 1])
    print(pd.DataFrame(rows, columns=["ours", "torchmil", "correlation"]).agg(["mean", "sem"]))


def _their_scores(train: Bags, y: Any, test: Bags) -> Any:
    """Their network, with our widths, optimiser and held-out bags."""
    import torch
    from torchmil.models import ABMIL

    torch.manual_seed(0)
    ours, scaler, labels = AttentionMIL(), BagScaler().fit(train), torch.tensor(y).float()
    layers = torch.nn.Linear(train.n_features, ours.n_hidden), torch.nn.ReLU()
    embedding = torch.nn.Sequential(*layers, torch.nn.Dropout(ours.dropout))
    model = ABMIL((train.n_features,), ours.n_attention, gated=True, feat_ext=embedding)
    optimiser = torch.optim.AdamW(
        model.parameters(), ours.learning_rate, weight_decay=ours.weight_decay
    )

    def scores(bags: Bags) -> Any:
        each = [torch.tensor(bag, dtype=torch.float32) for bag in scaler.transform(bags)]
        padded = torch.nn.utils.rnn.pad_sequence(each, batch_first=True)
        return model(padded, torch.arange(padded.shape[1]) < torch.tensor(bags.sizes)[:, None])

    (fitted, watched), *_ = inner_folds(y, None)
    rng, history = np.random.default_rng(0), []
    for epoch in range(ours.max_epochs):
        model.train()
        for batch in np.array_split(rng.permutation(fitted), -(-len(fitted) // ours.batch_size)):
            optimiser.zero_grad()
            model.criterion(scores(train[batch]), labels[batch]).backward()
            optimiser.step()
        model.eval()
        loss = model.criterion(scores(train[watched]), labels[watched]).item()
        history.append((loss, epoch, copy.deepcopy(model.state_dict())))
        if epoch - min(history)[1] >= ours.patience:
            break
    model.load_state_dict(min(history)[2])
    return scores(test).detach().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    parsers = {run: commands.add_parser(run.__name__) for run in (intervals, chance, torchmil)}
    for run, own in parsers.items():
        own.set_defaults(run=run)
    parsers[intervals].add_argument("file")
    for name in ("--label", "--group"):
        parsers[intervals].add_argument(name, required=True)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
