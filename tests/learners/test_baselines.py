import sys

import numpy as np
import pytest
from learner_checks import planted
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from bagspace.bags.order import bag_order
from bagspace.learners import AttentionMIL, MeanPooling, Proportions

(TRAIN, Y), (TEST, _) = planted(), planted(seed=1)


def test_mean_pooling_sees_only_the_mean():
    train, test = ([bag.mean(axis=0, keepdims=True) for bag in bags] for bags in (TRAIN, TEST))
    expected = MeanPooling().fit(train, Y).decision_function(test)
    assert_allclose(MeanPooling().fit(TRAIN, Y).decision_function(TEST), expected, atol=1e-6)


def test_proportions_are_the_shares_of_the_nearest_centres():
    model = Proportions(n_clusters=5, scale=None).fit(TRAIN, Y)
    nearest = [cdist(bag, model.centres_).argmin(axis=1) for bag in TEST]
    assert_allclose(model._vectors(TEST), [np.bincount(n, minlength=5) / len(n) for n in nearest])


def test_attention_is_the_formula_of_the_paper():
    pytest.importorskip("torch")
    model = AttentionMIL(scale=None, rescale=False, max_epochs=5).fit(TRAIN, Y)
    w, bag = model._network, TEST[0]
    hidden = np.maximum(bag @ w["embed"] + w["embed_bias"], 0)
    signal, gate = np.hsplit(hidden @ w["gate"] + w["gate_bias"], 2)
    attention = softmax((np.tanh(signal) * expit(gate)) @ w["attend"][:, 0])
    output = attention @ hidden @ w["output"] + w["output_bias"]
    assert_allclose(model.attention(TEST)[0], attention)
    assert_allclose(model.decision_function(TEST)[0], model._usual + model._unit * output)


def test_attention_stops_early_on_bags_that_it_does_not_train_on(monkeypatch):
    pytest.importorskip("torch")
    from bagspace.learners.networks.training import Trainer

    seen = {"_training_loss": set(), "_validation_loss": set()}
    for name, groups in seen.items():

        def noting(self, rows, groups=groups, original=getattr(Trainer, name)):  # noqa: B008
            groups.update(bag_order(TRAIN)[rows] // 2)
            return original(self, rows)

        monkeypatch.setattr(Trainer, name, noting)
    AttentionMIL(max_epochs=2).fit(TRAIN, Y, groups=np.arange(24) // 2)
    assert seen["_validation_loss"]
    assert seen["_training_loss"] == set(range(12)) - seen["_validation_loss"]


def test_attention_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"pip install 'bagspace\[deep\]'"):
        AttentionMIL().fit(TRAIN, Y)


@pytest.mark.parametrize(
    "model", [AttentionMIL(dropout=1), AttentionMIL(patience=0), Proportions(n_clusters=0.5)]
)
def test_bad_parameters_are_named(model):
    with pytest.raises(ValueError, match=r"^(dropout|patience|n_clusters) must be"):
        model.fit(TRAIN, Y)
