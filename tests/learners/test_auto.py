"""What AutoMIL promises beyond the checks of every learner."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learner_checks import noise, pairwise, planted
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import percentileofscore
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge as ScikitRidge
from sklearn.metrics import roc_auc_score

from bagspace import Bags
from bagspace.bags.order import bag_order
from bagspace.datasets import make_concept, make_distribution, make_multiconcept
from bagspace.distances.source import DistanceSource
from bagspace.learners import AutoMIL, AutoMILRegressor, MILBoost, auto
from bagspace.learners.auto import features, heads, prototype_views, views
from bagspace.learners.auto.boosting_views import StumpViews
from bagspace.learners.auto.prototype_views import CentreScores, PrototypeViews
from bagspace.learners.auto.similarity_views import EmbeddingViews
from bagspace.learners.auto.stack import Stack, view_weights
from bagspace.learners.auto.statistic_views import ShapeViews
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.tree_views import BagTreeViews, LeafViews
from bagspace.learners.base.forest import Trees
from bagspace.learners.base.inner_folds import inner_folds
from bagspace.learners.base.objectives import LogOdds, Squares

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
quick = settings(max_examples=15, deadline=None, derandomize=True)
TRAIN, Y = planted()
TEST, Y_TEST = planted(seed=1)


@cache
def fitted():
    return AutoMIL().fit(TRAIN, Y)


def task_of(bags, y, groups=None):
    objective = LogOdds(y, groups, np.ones(len(y)), y.max() + 1)
    return TrainingSet(bags, objective, True, 0, DistanceSource(), 1e9 * AutoMIL().budget)


@pytest.mark.parametrize("make", [make_concept, make_distribution, make_multiconcept])
def test_one_setting_solves_each_kind_of_problem(make):
    model = AutoMIL().fit(*make(40, random_state=1000))
    bags, y = make(100, random_state=1001)
    assert roc_auc_score(y, model.decision_function(bags)) > 0.9


def test_groups_keep_twins_from_vouching_for_each_other():
    bags, y = noise(60)
    twins, labels = [*bags, *(bag + 1e-6 for bag in bags)], np.tile(y, 2)
    apart = AutoMIL().fit(twins, labels)
    together = AutoMIL().fit(twins, labels, groups=np.tile(bags.ids, 2))
    assert np.median([view["auc"] for view in apart.views_.values()]) > 0.85
    assert max(view["auc"] for view in together.views_.values()) < 0.7
    new, _ = noise(200, seed=1)
    doubt = [np.abs(model.predict_proba(new) - 0.5).mean() for model in (apart, together)]
    assert doubt[0] > 0.2
    assert doubt[1] < 0.1


def test_probabilities_are_calibrated_under_imbalance():
    model = AutoMIL().fit(*planted((160, 40), shift=0.6))
    bags, y = planted((800, 200), seed=1, shift=0.6)
    proba = model.predict_proba(bags)[:, 1]
    assert_allclose(proba, expit(model.decision_function(bags)))
    for part in np.array_split(np.argsort(proba), 4):
        assert proba[part].mean() == pytest.approx(y[part].mean(), abs=0.08)


def test_the_report_names_every_view_heaviest_first():
    views, lines = fitted().views_, fitted().summary().splitlines()
    assert sum(view["weight"] for view in views.values()) == pytest.approx(1)
    assert all(view["fitted"] and view["auc"] > 0.8 for view in views.values())
    names = [line.split()[0] for line in lines[1:-1]]
    assert names == sorted(views, key=lambda name: -views[name]["weight"])


@pytest.mark.parametrize("share", [0.99, 1e-9])
def test_views_over_the_budget_are_dropped_and_the_cheapest_stays(share):
    costs = {name: view["cost"] for name, view in fitted().views_.items()}
    budget = share * max(costs.values())
    model = AutoMIL(budget=budget).fit(TRAIN, Y)
    for name, view in model.views_.items():
        assert view["limit"] == pytest.approx(budget / 50 if name == "milboost" else budget)
        assert view["fitted"] == (view["cost"] <= max(view["limit"], min(costs.values())))
        assert (view["weight"] > 0) == view["fitted"] == (view["auc"] is not None)
    assert "dropped: it costs" in model.summary()
    assert model.score(TEST, Y_TEST) > 0.9


def test_the_default_budget_spares_slides_the_work_on_all_pairs():
    slides = Bags.from_offsets(np.zeros((200_000, 16)), np.arange(41) * 5000, copy=False)
    training = task_of(slides, np.arange(40) % 2)
    budget = 1e9 * AutoMIL().budget
    assert PrototypeViews.cost(training) > budget > EmbeddingViews.cost(training)
    assert CentreScores.cost(training) < budget / 10


def test_prototypes_are_as_many_as_their_share_of_the_budget_pays_for():
    training = task_of(Bags(np.zeros((900, 30, 200))), np.arange(900) % 2)
    one = 30 * 27_000 * (200 + views.PAIR)
    for budget, count in [(1, 100), (30 * 250.5 * one, 250), (1e15, 500)]:
        assert PrototypeViews.cost(replace(training, budget=budget)) == count * one


@pytest.mark.parametrize("budget", [0, -1, np.nan, "much"])
def test_a_bad_budget_is_named(budget):
    with pytest.raises(ValueError, match="budget must be a number above 0"):
        AutoMIL(budget=budget).fit(TRAIN, Y)


def test_too_few_groups_give_equal_weights_and_say_so():
    model = AutoMIL().fit(TRAIN, Y, groups=np.arange(len(Y)) % 2)
    assert all(view["auc"] is None for view in model.views_.values())
    assert "too few bags or groups" in model.summary()
    assert model.score(TEST, Y_TEST) > 0.9


def test_working_in_pieces_changes_nothing(monkeypatch):
    expected = fitted().decision_function(TEST[:8])
    monkeypatch.setattr(views, "_KEPT", 0)
    monkeypatch.setattr(auto.estimator, "_BAGS_AT_ONCE", 5)
    for module in (features, prototype_views, heads):
        monkeypatch.setattr(module, "TABLE_SIZE", 30)
    assert_allclose(AutoMIL().fit(TRAIN, Y).decision_function(TEST[:8]), expected, atol=1e-6)


def test_boosting_finds_a_concept_in_either_class():
    bags, y = make_concept(30, random_state=1000)
    (_, first), (_, second) = StumpViews().fit(task_of(bags, y))
    (_, swapped_first), (_, swapped_second) = StumpViews().fit(task_of(bags, 1 - y))
    assert_array_equal(swapped_second, -first)
    assert_array_equal(swapped_first, -second)
    assert roc_auc_score(y, first) > roc_auc_score(y, second)


def test_boosting_on_one_sorting_is_milboost():
    training, family = task_of(*planted((20, 8))), StumpViews()
    family.fit(training)
    (train, _), y = training.folds[0], training.objective.y
    features, _, weights = family.members[0][1]
    model = MILBoost(n_rounds=3, scale=None, class_weight="balanced")
    model.fit(training.bags[train], y[train])
    assert_array_equal(features[:3], model.stump_features_)
    assert_allclose(weights[:3], model.stump_weights_, atol=1e-4)


def numbers_of(bags, y, groups=None):
    return replace(task_of(bags, Y), objective=Squares(y, groups, 1.0, order=bag_order(bags)))


@pytest.mark.parametrize("family", [BagTreeViews, LeafViews, StumpViews])
def test_no_held_out_score_depends_on_the_targets_of_its_own_fold(family):
    bags, y = noise(40)
    training = (task_of if family is StumpViews else numbers_of)(bags, y, np.arange(40) // 2)
    other, own = replace(training), training.folds[2][1]
    # The folds and the scale of the targets stay as they were.
    if family is StumpViews:
        changed = replace(training.objective, y=np.where(np.isin(range(40), own), 1 - y, y))
        vars(changed)["folds"] = training.folds
        other = replace(training, objective=changed)
    else:
        vars(other)["targets"] = training.targets + 5 * np.isin(range(40), own)[:, None]
    before, after = (family().fit(each)[0][1] for each in (training, other))
    assert_allclose(before[own], after[own], atol=1e-9)
    assert not np.allclose(before, after)


def test_the_leaves_are_ridge_regression_on_how_full_the_nodes_are():
    training, family = numbers_of(TRAIN, 1.0 * Y), LeafViews()
    family.fit(training)
    known, new = (np.hstack(*family._tables(bags)).astype(float) for bags in (TRAIN, TEST))
    model = ScikitRidge(0.3 * known.var(axis=0).sum()).fit(known, training.targets[:, 0])
    assert_allclose(family.scores(TEST, None)[0][1][:, 0], model.predict(new), atol=1e-8)


def test_trees_find_a_count_among_features_of_any_unit():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(120, 6, 5))
    y = ((values[..., 0] > 0) & (values[..., 1] > 0)).sum(axis=1)
    found = AutoMILRegressor().fit(values * [1, 1, 1e3, 1e3, 1e3], y).views_
    assert found["mind"]["spearman"] < 0.3 < found["trees"]["spearman"]
    assert found["leaves"]["spearman"] > 0.6


@pytest.mark.parametrize("n_prototypes", [24, 7])
def test_point_set_measures_match_their_definitions(monkeypatch, n_prototypes):
    monkeypatch.setattr(prototype_views, "BASIS_SIZE", n_prototypes)
    family = PrototypeViews()
    family.fit(task_of(TRAIN, Y))
    assert len(family.prototypes) == n_prototypes
    definitions = (
        np.min,
        lambda costs: costs.min(axis=1).max(),
        lambda costs: costs.min(axis=1).mean(),
        lambda costs: costs.min(axis=0).mean(),
    )
    expected = [pairwise(TRAIN, family.prototypes, lambda c, f=f: f(c**0.5)) for f in definitions]
    (run,) = family._runs(TRAIN, DistanceSource())
    assert_allclose(prototype_views._measures(*run), expected, atol=1e-9)


def test_the_embedding_is_ridge_regression_under_the_mean_kernel(monkeypatch):
    monkeypatch.setattr(heads, "PENALTIES", np.array([0.1]))
    family, training = EmbeddingViews(), task_of(TRAIN, Y)
    family.fit(training)
    scaled = (TRAIN.instances - TRAIN.instances.mean(0)) / TRAIN.instances.std(0)
    root = np.linalg.cholesky(np.linalg.inv(np.eye(3) + np.corrcoef(scaled.T) / 0.3))
    white = scaled @ root
    width = cdist(white, white, "sqeuclidean").mean() / 4
    kernel = pairwise(*[TRAIN.split(white)] * 2, lambda costs: np.exp(-costs / width).mean())
    ((_, found),) = family.scores(TRAIN, DistanceSource())
    assert_proportional(found, kernel_ridge(kernel, training), rtol=1e-3)


def kernel_ridge(kernel, training):
    """Of balanced classes. The first rows of the kernel are the training bags."""
    count = kernel.shape[1]
    kernel = kernel - kernel[:count].mean(axis=0)
    kernel -= kernel.mean(axis=1, keepdims=True)
    kernel /= kernel.diagonal().mean()
    model = KernelRidge(0.1, kernel="precomputed").fit(kernel[:count], training.targets)
    return model.predict(kernel)


def assert_proportional(found, expected, rtol):
    assert_allclose(found / found.std(), expected / expected.std(), atol=rtol)


@quick
@given(seed=st.integers(0, 999), n_classes=st.integers(2, 3), grouped=st.booleans())
def test_held_out_ridge_scores_and_slopes_equal_refitting(seed, n_classes, grouped):
    rng, y = np.random.default_rng(seed), np.arange(15) % 4 % n_classes
    training = task_of(noise(15)[0], y, np.arange(15) // 2 if grouped else None)
    targets, weights, width = training.targets, training.weights, rng.choice([1, 2, 9, 24])
    points = rng.normal(size=(15, width))
    points -= np.average(points, axis=0, weights=weights)
    splits = training.folds if grouped else [(np.arange(15) != i, [i]) for i in range(15)]
    path, expected = heads.RidgePath(points, training), np.zeros((15, *targets.shape))
    for penalty, factors in zip(heads.PENALTIES, path._blend, strict=True):
        for train, test in splits:
            model = ScikitRidge(penalty * (points**2).sum() / 15)
            model.fit(points[train], targets[train], weights[train])
            usual = np.average(targets[train], axis=0, weights=weights[train])
            expected[test] += factors * (model.predict(points).reshape(15, -1) - usual)
    assert_allclose(path.held_out, expected[range(15), range(15)], atol=1e-6)
    found = [points @ slopes + bias for slopes, bias in path.without(np.eye(width))]
    assert_allclose(found, expected, atol=1e-6)


def test_a_faint_direction_gets_the_small_penalty_that_it_needs():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    vectors = np.c_[1000 * rng.normal(size=(400, 5)), 2 * y + rng.normal(size=400)]
    assert roc_auc_score(y, heads.Ridge().fit(vectors, task_of(noise(400)[0], y))) > 0.85


def test_being_drawn_does_not_give_away_a_rare_class():
    """Unlike other bags, all of the rare class are prototypes and most have a sampled instance."""
    bags, y = Bags(np.random.default_rng(0).normal(size=(600, 3, 60))), np.arange(600) % 10 == 0
    found = AutoMIL(budget=0.5).fit(bags, y).views_
    assert found["point_sets"]["fitted"] and found["distribution"]["fitted"]
    assert max(view["auc"] for view in found.values() if view["fitted"]) < 0.62


def test_the_rbf_head_is_kernel_ridge_regression(monkeypatch):
    monkeypatch.setattr(heads, "PENALTIES", np.array([0.1]))
    vectors, training = np.random.default_rng(0).normal(size=(34, 5)), task_of(TRAIN, Y)
    head = heads.Ridge(rbf=True)
    head.fit(vectors[:24], training)
    costs = cdist(vectors, vectors[:24], "sqeuclidean")
    expected = kernel_ridge(np.exp(-costs / costs[:24].mean()), training)
    assert_proportional(head.scores(vectors), expected, rtol=1e-6)


def test_sparse_vectors_give_what_dense_ones_give():
    vectors, training = random_array((30, 80), density=0.2, rng=0).tocsr(), task_of(TRAIN, Y)
    sparse, dense = heads.Ridge(), heads.Ridge()
    expected = dense.fit(vectors[:24].toarray(), training)
    assert_allclose(sparse.fit(vectors[:24], training), expected, atol=1e-6)
    assert_allclose(sparse.scores(vectors), dense.scores(vectors.toarray()), atol=1e-6)


def test_the_rarest_column_of_wide_sparse_data_can_decide(monkeypatch):
    monkeypatch.setattr(features, "_SPARSE_COLUMNS", 4)
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    words = rng.poisson(0.4, size=(60, 5, 9)).astype(float)
    words[..., 8] = 0
    words[y == 1, 0, 8] = -4
    bags = Bags([csr_array(bag) for bag in words])
    model = AutoMIL().fit(bags, y)
    assert model.views_["mean"]["auc"] < 0.75 < 0.9 < model.views_["distribution"]["auc"]


def test_how_far_instances_lie_is_measured_from_the_median():
    family = ShapeViews()
    family.fit(task_of(TRAIN, Y))
    gaps = (TEST.instances - np.median(TRAIN.instances, axis=0)) / TRAIN.instances.std(axis=0)
    each = TEST.split(np.linalg.norm(gaps, axis=1))
    expected = [[f(own) for f in (np.min, np.max, np.mean, np.sum, np.std)] for own in each]
    assert_allclose(family._pool(TEST)[2][:, 1:15:3], expected, atol=1e-8)


@cache
def patients(size=400):
    """36 bags of cells. In every second one, the first hundredth are of a rare kind."""
    rng, y = np.random.default_rng(0), np.arange(36) % 2
    kinds = 2 * rng.normal(size=(4, 8))
    cells = np.array([kinds[rng.choice(4, size, p=rng.dirichlet([3] * 4))] for _ in y])
    cells[y == 1, : size // 100] = kinds[0] + [5, 5, 0, 0, 0, 0, 0, 0]
    return cells + rng.normal(size=cells.shape), y


def without_prototypes(bags, y):
    model = AutoMIL(budget=9).fit(bags, y)
    assert not model.views_["meanmin"]["fitted"]
    return model


@pytest.mark.parametrize(
    ("fit", "size"), [(AutoMIL().fit, 200), (AutoMIL().fit, 400), (without_prototypes, 400)]
)
def test_instance_scores_find_one_cell_in_a_hundred(fit, size):
    cells, y = patients(size)
    scores = fit(cells[:24], y[:24]).instance_scores(cells[24:])
    is_rare = np.outer(y[24:], np.arange(size) < size // 100)
    assert roc_auc_score(is_rare.ravel(), np.ravel(scores)) > 0.95


def test_centres_score_instances_and_no_bag(monkeypatch):
    cells, y = patients()
    model = without_prototypes(cells[:24], y[:24])
    monkeypatch.setattr(CentreScores, "cost", lambda training: np.inf)
    other = without_prototypes(cells[:24], y[:24])
    assert_array_equal(model.decision_function(cells[24:]), other.decision_function(cells[24:]))
    assert not np.allclose(model.instance_scores(cells[24:]), other.instance_scores(cells[24:]))


def test_centres_do_not_depend_on_the_order_or_form_of_the_bags():
    cells, y = (part[:8] for part in patients())

    def scores(bags, labels):
        family = CentreScores()
        family.fit(task_of(Bags(bags), labels))
        return family.instance_scores(Bags(cells[:2]), DistanceSource())[0]

    expected = scores(cells, y)
    assert_allclose(expected, scores(cells[::-1, ::-1], y[::-1]), atol=1e-6)
    assert_allclose(expected, scores(list(map(csr_array, cells)), y), atol=1e-6)


def test_a_basis_that_spans_the_vectors_loses_nothing(monkeypatch):
    vectors, training = np.random.default_rng(0).normal(size=(24, 5)), task_of(TRAIN, Y)
    expected = heads.Ridge().fit(vectors, training)
    monkeypatch.setattr(heads, "BASIS_SIZE", 8)
    assert_allclose(heads.Ridge().fit(vectors, training), expected, atol=1e-8)


def test_samples_favour_the_rare_class_and_follow_the_seed():
    training = task_of(*planted((190, 10)))
    assert training.objective.y[training.sample_bags(50)].sum() >= 9
    assert not np.array_equal(training.sample_bags(50), replace(training, seed=1).sample_bags(50))


@quick
@given(values=st.lists(st.integers(-3, 3), min_size=1, max_size=20))
def test_ranks_count_ties_as_half(values):
    queries = np.arange(-4, 4, 0.5)
    ranks = features.Ranks(np.array(values, dtype=float)[:, None])(queries[:, None])
    assert_allclose(100 * ranks[:, 0], percentileofscore(values, queries, kind="mean"))


def test_wide_sparse_data_keeps_its_most_used_columns(monkeypatch):
    monkeypatch.setattr(features, "_SPARSE_COLUMNS", 4)
    matrix = random_array((60, 30), density=0.2, rng=0)
    bags, dense = Bags.from_offsets(matrix, np.arange(21) * 3), matrix.toarray()
    columns, uses = features.Columns(bags, standardize=True), (dense != 0).sum(axis=0)
    assert sorted(uses[columns.kept]) == sorted(uses)[-4:]
    kept = dense[:, columns.kept]
    assert_allclose(columns(bags.instances), (kept - kept.mean(axis=0)) / kept.std(axis=0))


def test_weights_go_to_views_that_predict_and_copies_share_theirs():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    good, other = (2 * y - 1 + rng.normal(size=(2, 400))) / 2**0.5
    weights = view_weights(np.c_[good, good, other, rng.normal(size=400), -other], y)
    assert weights[0] == pytest.approx(weights[1])
    assert weights[0] + weights[1] == pytest.approx(weights[2], rel=0.3)
    assert weights[3:].max() < 0.2 * weights[2]


def test_many_views_of_noise_inspire_no_confidence():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    stacks = [
        Stack(rng.normal(size=(60, 12)), y, np.ones(60), inner_folds(y, None)) for _ in range(20)
    ]
    assert np.median([stack.log_odds(rng.normal(size=(99, 12))).std() for stack in stacks]) < 0.2


@pytest.mark.parametrize("n_targets", [1, 3])
def test_stored_trees_predict_as_scikit_learns(n_targets):
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(90, 4)).astype(np.float32), rng.normal(size=(60, n_targets))
    forest = ExtraTreesRegressor(7, min_samples_leaf=2, random_state=0)
    forest.fit(rows[:60], targets.squeeze())
    trees = Trees([member.tree_ for member in forest.estimators_])
    assert_allclose(trees.predict(rows).squeeze(), forest.predict(rows), rtol=1e-14)
    paths = forest.decision_path(rows)[0].toarray()
    paths[:, trees.roots] = 0
    visits = trees.visits(rows, np.array([0, 1, 50, 90]))
    assert_array_equal(visits, np.add.reduceat(paths, [0, 1, 50]))


def test_of_two_copies_the_favoured_weighs_more():
    y = np.arange(100) % 2
    good = 2 * y - 1 + np.random.default_rng(0).normal(size=100)
    weights = view_weights(np.c_[good, good], y, favour=np.array([3, 1]))
    assert weights[0] == pytest.approx(3 * weights[1], rel=0.02)
