"""torchmil's networks on TCGA breast: through `NeuralMIL`, and through torchmil's own `Trainer`.

Both sides have the same folds, z-scored features, held-out fifth and layers. The plain side trains
as torchmil's README does: Adam at 1e-4, padded batches of 4 and 10 epochs, under the model's
own `compute_loss`. Its `Trainer` keeps the epoch with the best AUC on the held-out fifth.
"""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from bagspace import Bags, learners, load_dataset
from bagspace.datasets import load_splits
from benchmarks.harness import Case, verdict

_EPOCHS, _BATCH, _LEARNING_RATE, _POINTS = 10, 4, 1e-4, 2


def _their_model(ours: Any) -> Any:
    from torch import nn
    from torchmil import models

    shape, width = (ours.n_features_in_,), ours.n_hidden
    embed = nn.Sequential(nn.Linear(*shape, width), nn.ReLU(), nn.Dropout(ours.dropout))
    if isinstance(ours, learners.DSMIL):
        return models.DSMIL(shape, ours.n_attention, nonlinear_q=True, feat_ext=embed)
    if isinstance(ours, learners.TransMIL):
        sizes = {"n_heads": ours.n_heads, "n_landmarks": ours.n_landmarks_}
        return models.TransMIL(shape, width, feat_ext=embed, **sizes)
    options = {"k_sample": ours.k_, "gated": True, "inst_loss_name": "BCEWithLogitsLoss"}
    model = models.CLAM_SB(shape, ours.n_attention, feat_ext=embed, **options)
    model.inst_classifiers = nn.ModuleList(nn.Linear(width, 1) for _ in range(2))
    return model


def _plain_scores(ours: Any, train: Bags, y: Any, test: Bags) -> Any:
    import torch
    from torch.utils.data import DataLoader
    from torchmetrics import AUROC
    from torchmil.data import collate_fn
    from torchmil.utils.trainer import Trainer

    def loader(bags: Bags, labels: Any, **options: Any) -> Any:
        pairs = zip(ours.scaler_.transform(bags), labels, strict=True)
        items = [{"X": torch.tensor(x).float(), "Y": torch.tensor(label)} for x, label in pairs]
        return DataLoader(items, _BATCH, collate_fn=collate_fn, **options)

    torch.manual_seed(0)
    model, (fitted, watched) = _their_model(ours), ours._objective.folds[0]
    optimiser = torch.optim.Adam(model.parameters(), _LEARNING_RATE)
    quietly = {"device": "cpu", "disable_pbar": True, "verbose": False}
    trainer = Trainer(model, optimiser, {"auc": AUROC("binary")}, "auc", **quietly)
    batches = loader(train[fitted], y[fitted], shuffle=True), loader(train[watched], y[watched])
    trainer.train(_EPOCHS, *batches)
    trainer.get_best_model().eval()
    with torch.no_grad():
        tested = loader(test, np.zeros(len(test)))
        return torch.cat([trainer.model.predict(each, return_inst_pred=False) for each in tested])


@dataclass(frozen=True, kw_only=True)
class AgainstPlainLoop(Case):
    """Thinning takes every Nth fold."""

    learner: str

    table = "networks"
    header = ("Mean AUC on `tcga_brca`", "Ours", "A plain loop", "Difference ± its error", "Target")

    def _measure(self, thin: int) -> tuple[tuple[str, ...], bool]:
        (bags, y), rows = load_dataset("tcga_brca"), []
        for train, test in list(load_splits("tcga_brca"))[::thin]:
            start = time.process_time()
            ours = getattr(learners, self.learner)().fit(bags[train], y[train])
            scores, middle = ours.decision_function(bags[test]), time.process_time()
            plain = _plain_scores(ours, bags[train], y[train], bags[test])
            aucs = [100 * roc_auc_score(y[test], each) for each in (scores, plain)]
            rows.append([*aucs, middle - start, time.process_time() - middle])
        aucs, seconds = np.hsplit(np.array(rows), 2)
        pairs = zip(aucs.mean(axis=0), seconds.mean(axis=0), strict=True)
        sides = [f"{auc:.1f}, in {each:.1f} s a fold" for auc, each in pairs]
        gains = aucs[:, 0] - aucs[:, 1]
        difference = f"{gains.mean():+.1f} ± {gains.std() / math.sqrt(max(len(gains) - 1, 1)):.1f}"
        is_met = abs(gains.mean()) <= _POINTS
        return (*sides, difference, verdict(f"within {_POINTS} points", is_met, thin)), True


CASES = [
    AgainstPlainLoop(name=f"networks-{name.lower()}", work=name, learner=name)
    for name in ("CLAM", "DSMIL", "TransMIL")
]
