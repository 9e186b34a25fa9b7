"""`NeuralMIL`, with networks such as a user would bring."""

import numpy as np
import pytest
from command_line import read_rows, refusal, succeed, write_rows
from learner_checks import followed, graded, labelled, planted
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from bagspace.evaluation.specs import build, instance
from bagspace.launch.methods import entries_of
from bagspace.learners import NeuralMIL, NeuralMILRegressor, NeuralMILSurvival
from bagspace.learners.catalog import inherited
from bagspace.models import explain_bags, load_model, save_model

torch = pytest.importorskip("torch")
nn = torch.nn

(TRAIN, Y), (TEST, Y_TEST) = planted(), planted(seed=1)
QUICK = {"learning_rate": 0.05, "max_epochs": 8}


class Pooling(nn.Module):
    def __init__(self, n_features, n_outputs, dropout=0.0):
        super().__init__()
        embed = nn.Linear(n_features, 16), nn.Tanh(), nn.Dropout(dropout)
        self.layers = nn.Sequential(*embed, nn.Linear(16, n_outputs))

    def forward(self, bag):
        return self.layers(bag).amax(dim=0)


class Batched(Pooling):
    def forward_batch(self, instances, sizes):
        return torch.stack([own.amax(dim=0) for own in self.layers(instances).split(sizes)])

    def training_loss(self, instances, sizes, targets, criterion):
        outputs = self.forward_batch(instances, sizes)
        # Half of the bags are positive, so that a score is twice the output.
        expected = nn.functional.binary_cross_entropy_with_logits(2 * outputs, targets)
        torch.testing.assert_close(criterion(outputs), expected)
        return expected

    def instance_scores(self, bag):
        return self.layers(bag)[:, 0]


class Sequential(Pooling):
    """It depends on the order of the instances, and has a lazy layer."""

    def __init__(self, n_features, n_outputs):
        super().__init__(n_features, n_outputs)
        self.layers = nn.LazyLinear(n_outputs)

    def forward(self, bag):
        return self.layers(bag[-1:])

    def instance_scores(self, bag):
        return self.layers(bag.cumsum(dim=0))


def scores(model, train=TRAIN, test=TEST):
    return model.fit(train, Y).decision_function(test)


def returning(function):
    return type("Net", (Pooling,), {"forward": lambda self, bag: function(self.layers(bag))})


def test_one_network_serves_every_task():
    network = returning(lambda rows: rows.mean(dim=0))
    (train, y), (test, y_test) = planted((8, 8, 8)), planted((8, 8, 8), seed=1)
    assert NeuralMIL(network, **QUICK).fit(train, y).score(test, y_test) > 0.85
    (train, y), (test, y_test) = labelled(), labelled(seed=1)
    model = NeuralMIL(network, **QUICK).fit(train, y)
    assert roc_auc_score(y_test, model.decision_function(test)) > 0.85
    (train, y), (test, y_test) = graded(), graded(seed=1)
    assert NeuralMILRegressor(network, **QUICK).fit(train, 50 * y).score(test, 50 * y_test) > 0.7
    risks = NeuralMILSurvival(network, **QUICK).fit(train, followed(5 * y)).predict(test)
    assert np.corrcoef(risks, y_test)[0, 1] > 0.8


def test_the_hooks_give_what_pytorchs_own_loss_gives_bag_by_bag():
    hooked = NeuralMIL(Batched, **QUICK)
    assert_allclose(scores(hooked), scores(NeuralMIL(Pooling, **QUICK)), atol=1e-4)
    tops = [own.max() for own in hooked.instance_scores(TEST)]
    assert_allclose(tops, hooked.decision_function(TEST), atol=1e-5)
    assert explain_bags(NeuralMIL(Pooling, max_epochs=1).fit(TRAIN, Y), TEST)[0].kind == "alone"


def test_a_fit_follows_its_seed_and_leaves_pytorchs_generator_alone():
    model = NeuralMIL(Pooling, network_params={"dropout": 0.5}, max_epochs=2)
    before = torch.get_rng_state()
    first = scores(model)
    assert torch.equal(torch.get_rng_state(), before)
    torch.rand(1)
    with torch.no_grad():
        assert_array_equal(scores(clone(model)), first)
    assert not np.allclose(scores(model.set_params(random_state=1)), first)


def test_the_order_of_a_file_changes_nothing_even_where_the_network_sees_it():
    model, train, test = NeuralMIL(Sequential, max_epochs=2), TRAIN, [b[::-1] for b in TEST][::-1]
    expected, by_instance = scores(model), np.concatenate(model.instance_scores(TEST))
    assert_allclose(scores(model, [bag[::-1] for bag in train], test)[::-1], expected, atol=1e-6)
    assert_allclose(np.concatenate(model.instance_scores(test))[::-1], by_instance, atol=1e-6)


def test_unscaled_features_train_alike_in_any_common_unit():
    model = NeuralMIL(Pooling, scale=None, **QUICK)
    tiny = [[7 + 1e-4 * bag for bag in bags] for bags in (TRAIN, TEST)]
    assert_allclose(scores(model, *tiny), scores(model), atol=1e-3)
    assert roc_auc_score(Y_TEST, scores(model, *tiny)) > 0.9


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Pooling(3, 1), "the class Pooling itself"),
        ("my_net.Net", "subclass of torch.nn.Module, not 'my_net.Net'"),
        (nn.Bilinear, r"as Bilinear\(n_features, in2_features=...\): missing"),
        (returning(lambda rows: rows.sigmoid().amax(dim=0)), "ends with a sigmoid"),
        (returning(lambda rows: rows.mean(dim=0).softmax(dim=0)[0]), "ends with a sigmoid"),
        (returning(lambda rows: rows), r"shape \(1,\), not \(\d, 1\)\. It must pool"),
        (returning(lambda rows: (rows.mean(), rows)), "must give a tensor, not a tuple"),
        (returning(lambda rows: rows.mean() * np.nan), "gave NaN"),
        (returning(lambda rows: rows.mean().detach()), "computed from the network's parameters"),
    ],
)
def test_a_network_of_the_wrong_form_is_named(network, message):
    with pytest.raises(ValueError, match=message):
        NeuralMIL(network).fit(TRAIN, Y)


class OneOutput(Pooling):
    def __init__(self, n_features, dropout=0.25):
        super().__init__(n_features, 1, dropout)


class OutputsLast(Pooling):
    def __init__(self, n_features, dropout=0.25, n_outputs=1):
        super().__init__(n_features, n_outputs, dropout)


class OtherNames(Pooling):
    def __init__(self, width, dropout, n_classes):
        super().__init__(width, n_classes, dropout)


def test_the_number_of_outputs_never_takes_the_place_of_another_argument():
    def built(network, data, **params):
        model = NeuralMIL(network, max_epochs=1).set_params(**params).fit(*data)
        layers = model.fitted_network().layers
        return layers[2].p, layers[3].out_features

    three = planted((8, 8, 8))
    assert built(OneOutput, (TRAIN, Y)) == (0.25, 1)
    assert built(OutputsLast, three) == built(OtherNames, three, dropout=0.25) == (0.25, 3)
    with pytest.raises(ValueError, match=r"shape \(3,\), not \(1,\).* argument n_outputs"):
        built(OneOutput, three)
    with pytest.raises(ValueError, match="n_outputs follows from the task"):
        built(OutputsLast, three, n_outputs=3)


def test_a_model_of_torchmils_is_told_how_to_take_part():
    models = pytest.importorskip("torchmil.models")
    for network in (models.ABMIL, models.ABMIL((3,))):
        with pytest.raises(ValueError, match=r"in_shape=\(n_features,\).*bag\[None\]"):
            NeuralMIL(network).fit(TRAIN, Y)

    class Wrapped(models.ABMIL):
        def __init__(self, n_features):
            super().__init__(in_shape=(n_features,))

        def forward(self, bag):
            return super().forward(bag[None])

    assert roc_auc_score(Y_TEST, scores(NeuralMIL(Wrapped, **QUICK))) > 0.85


def test_a_file_runs_the_networks_code_only_if_that_is_trusted(tmp_path):
    model, name = NeuralMIL(Batched, max_epochs=2).fit(TRAIN, Y), f"{__name__}.Batched"
    assert save_model(model, tmp_path / "m", trusted=True).foreign_types == [name]
    with pytest.raises(ValueError, match="loading that runs its code"):
        load_model(tmp_path / "m")
    loaded = load_model(tmp_path / "m", trusted=[name])
    assert_array_equal(loaded.decision_function(TEST), model.decision_function(TEST))
    assert isinstance(loaded.fitted_network(), Batched)


def test_parameters_go_to_the_learner_or_the_network_by_their_names():
    model = NeuralMIL().set_params(network=Pooling, dropout=0.1, patience=3)
    assert (model.network_params, model.patience) == ({"dropout": 0.1}, 3)
    with pytest.raises(ValueError, match=r"no parameter 'width'\. Choose from dropout, "):
        model.set_params(width=3)
    assert NeuralMIL().set_params(n_hidden=8).network_params == {"n_hidden": 8}


def test_our_dropout_drops_its_share_afresh_and_keeps_the_mean():
    from bagspace.learners.networks.dropout import Dropout

    dropout, ones = Dropout(0.3), torch.ones(301, 333)
    dropped = dropout(ones)
    assert_allclose([(dropped == 0).numpy().mean(), dropped.mean()], [0.3, 1], atol=0.015)
    assert not torch.equal(dropout(ones), dropped)
    assert dropout.eval()(ones) is ones


class Fitting(Pooling):
    def fit(self, bags, y):
        return self


def test_a_config_names_only_the_class():
    spec = instance(f"{__name__}.Pooling", dropout=0.2, max_epochs=3)
    model = build(spec, seed=5, task="survival")
    assert type(model) is NeuralMILSurvival
    assert (model.network_params, model.max_epochs, model.random_state) == ({"dropout": 0.2}, 3, 5)
    assert entries_of([Pooling]) == [{"name": "Pooling", "class": spec["class"]}]
    assert inherited("torch.nn.Linear").on_device
    own = instance(f"{__name__}.Fitting", n_features=3, n_outputs=1)
    assert type(build(own, task="survival")) is Fitting


def test_the_commands_take_the_class(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"bag": name, "label": label} | dict(zip("xyz", row, strict=True))
        for name, bag, label in zip(TRAIN.ids, TRAIN, Y, strict=True)
        for row in bag
    ]
    name, file = f"{__name__}.Pooling", write_rows("bags.csv", rows)
    succeed("fit", file, "--out=m.skops", "--method", name, "--param=max_epochs=2")
    assert name in refusal("predict", "m.skops", file, "--out=p.csv")
    succeed("predict", "m.skops", file, "--out=p.csv", "--trusted", name)
    found = [float(row["score"]) for row in read_rows("p.csv")]
    assert_allclose(found, scores(NeuralMIL(Pooling, max_epochs=2), test=TRAIN), atol=1e-4)
