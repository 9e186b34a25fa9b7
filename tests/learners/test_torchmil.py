"""torchmil's networks must give in our batches what they give for one bag without padding."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learner_checks import followed, graded, labelled, planted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from bagspace import learners
from bagspace.models import load_model, save_model

pytest.importorskip("torchmil")
import torch

from bagspace.learners.networks import from_torchmil as ours

SMALL = {"n_hidden": 8, "learning_rate": 0.03, "max_epochs": 6, "dropout": 0}
ARGUMENTS = {ours.Clam: (4, 0.0, 3), ours.Dsmil: (4, 0.0), ours.Transmil: (2, 4, 0.0)}


def network_and_batch(kind, sizes):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = kind(3, 1, 8, *ARGUMENTS[kind]).double()
        instances = 3 * torch.randn(sum(sizes), 3).double()
    model = network.model if kind is ours.Transmil else network.models[0]
    return network, model, instances, [network.embed(bag)[None] for bag in instances.split(sizes)]


@pytest.mark.parametrize("kind", ARGUMENTS)
@settings(max_examples=8, deadline=None, derandomize=True)
@given(sizes=st.lists(st.sampled_from([1, 2, 3, 4, 7, 9, 10, 600]), min_size=1, max_size=5))
def test_a_bag_scores_in_any_batch_as_torchmil_scores_it_alone(kind, sizes):
    network, model, instances, bags = network_and_batch(kind, sizes)
    alone = torch.cat([model.predict(bag, return_inst_pred=False).view(1, 1) for bag in bags])
    torch.testing.assert_close(network.forward_batch(instances, sizes), alone)


@pytest.mark.parametrize("kind", [ours.Clam, ours.Dsmil])
def test_the_loss_and_its_gradient_are_the_mean_of_torchmils_for_each_bag(kind):
    sizes, targets = [1, 9, 2, 5], torch.tensor([[1.0], [0], [0], [1]]).double()
    network, model, instances, bags = network_and_batch(kind, sizes)
    parts = [model.compute_loss(y, bag)[1] for y, bag in zip(targets, bags, strict=True)]
    weights = {"InstLoss": 3 / 7}
    theirs = sum(weights.get(name, 1) * loss for part in parts for name, loss in part.items()) / 4
    found = network.training_loss(instances, sizes, targets, lambda z: model.criterion(z, targets))
    assert found.item() == pytest.approx(theirs.item(), rel=1e-5)
    gradients = (torch.autograd.grad(loss, network.embed[0].weight) for loss in (found, theirs))
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)


def test_clams_instance_loss_takes_instances_that_are_far_apart():
    network, _, instances, _ = network_and_batch(ours.Clam, [9])
    assert network.training_loss(1e3 * instances, [9], torch.ones(1, 1), torch.sum).isfinite()


@pytest.mark.parametrize("name", ["CLAM", "DSMIL", "TransMIL"])
def test_several_labels_are_learned_and_saved(name, tmp_path):
    (train, y), (test, y_test) = labelled(40, n_labels=2), labelled(seed=1, n_labels=2)
    model = getattr(learners, name)(**SMALL).fit(train, y)
    assert roc_auc_score(y_test, model.decision_function(test)) > 0.85
    assert save_model(model, tmp_path / "m").foreign_types == []
    loaded = load_model(tmp_path / "m")
    assert_array_equal(loaded.decision_function(test), model.decision_function(test))


@pytest.mark.parametrize("name", ["DSMIL", "TransMIL"])
def test_numbers_and_risks_are_learned(name):
    (train, y), (test, y_test) = graded(), graded(seed=1)
    for task, target in {"Regressor": y, "Survival": followed(5 * y)}.items():
        model = getattr(learners, name + task)(**SMALL).fit(train, target)
        assert np.corrcoef(model.predict(test), y_test)[0, 1] > 0.7


def test_the_instances_scores_add_up_in_clam_and_find_the_concept_in_dsmil():
    bags, y = planted()
    clam, dsmil = (kind(**SMALL).fit(bags, y) for kind in (learners.CLAM, learners.DSMIL))
    assert_allclose([own.sum() for own in clam.instance_scores(bags)], clam.decision_function(bags))
    positive = bags[y == 1]
    pairs = zip(positive, dsmil.instance_scores(positive), strict=True)
    assert all(abs(bag[own.argmax()]).min() > 4 for bag, own in pairs)
