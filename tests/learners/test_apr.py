import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted_concept import CONCEPT, found_rows, planted_concept, random_bags, sparse
from scipy.stats import norm

from bagspace import Bags
from bagspace.learners import APR
from bagspace.learners.apr import _discriminating_features
from bagspace.learners.solvers.arrays import as_rows
from bagspace.learners.solvers.box_growth import grow


def naive_growth(bags, seed):
    def size(rows):
        return round(np.ptp(bags.instances[rows], axis=0).sum(), 10)

    owners, chosen = bags.bag_of_instance, [seed]
    while len(chosen) < len(bags):
        outside = np.flatnonzero(~np.isin(owners, owners[chosen]))
        chosen.append(min(outside, key=lambda row: size([*chosen, row])))
        before = None
        while before != chosen:
            before = list(chosen)
            for place, current in enumerate(before):
                others = chosen[:place] + chosen[place + 1 :]
                rows = [current, *np.flatnonzero(owners == owners[current])]
                chosen[place] = min(rows, key=lambda row: size([*others, row]))
    return chosen


@given(seed=st.integers(0, 1000), is_sparse=st.booleans())
def test_growth_equals_greedy_steps_with_backfitting_written_naively(seed, is_sparse):
    bags, _ = random_bags(seed)
    rows = as_rows((sparse(bags) if is_sparse else bags).instances)
    assert grow(rows, bags.offsets, bags.bag_of_instance, 0).tolist() == naive_growth(bags, 0)


def test_backfitting_undoes_a_greedy_choice():
    bags = Bags([[[0]], [[-1], [1.5]], [[2]]])
    assert grow(as_rows(bags.instances), bags.offsets, bags.bag_of_instance, 0).tolist() == [
        0,
        2,
        3,
    ]


def test_features_are_taken_greedily_by_margin_or_as_the_furthest():
    negatives = np.array(
        [[3, 9, 0, 0], [3, 0, 9, 0], [-2, 0, 0, 0], [0, 1.2, 0, 1.4], [1, 1, 1, 1]]
    )
    box = np.zeros(4), np.ones(4)
    assert _discriminating_features(negatives, *box, margin=1).tolist() == [0, 3]
    assert _discriminating_features(negatives, *box, margin=5).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("storage", [lambda bags: bags, sparse], ids=["dense", "sparse"])
def test_finds_the_box_and_drops_noise_in_the_callers_units(storage):
    unit, origin = np.array([100, 0.01, 1, 5]), np.array([-300, 7, 1e8, 0])
    bags, y, rows = planted_concept(unit=unit, origin=origin)
    model = APR().fit(storage(bags), y)
    assert model.features_.tolist() == [0, 1]
    planted = bags.instances[(bags.offsets[:-1] + rows)[y == 1], :2]
    np.testing.assert_allclose(model.tight_lower_, [*planted.min(axis=0), -np.inf, -np.inf])
    np.testing.assert_allclose(model.tight_upper_, [*planted.max(axis=0), np.inf, np.inf])
    beyond_centre = ((model.upper_ - origin) / unit)[:2] - CONCEPT
    assert ((beyond_centre > 0.2) & (beyond_centre < 0.4)).all()
    unseen = planted_concept(1, unit=unit, origin=origin)
    assert found_rows(model, unseen) == 1
    assert model.score(unseen.bags, unseen.y) == 1


def test_more_seeds_find_a_tight_concept_away_from_a_shared_background():
    bags = [[[4], [10.2]], [[0], [0], [10]], [[2], [5.5], [10.1]], [[1], [3]]]
    assert APR(n_starts=1, scale=None).fit(bags, [1, 1, 1, 0]).tight_lower_ == 0
    assert APR(n_starts=2, scale=None).fit(bags, [1, 1, 1, 0]).tight_lower_ == 10


def test_widening_leaves_epsilon_of_the_density_outside():
    bags = [[[0], [1], [50]], [[4], [-70]], [[3]], [[20]]]
    model = APR(tau=0.9, epsilon=0.02, scale=None).fit(bags, [1, 1, 1, 0])
    assert (model.tight_lower_, model.tight_upper_) == (1, 4)
    kernels = norm([1, 3, 4], 1.5 / norm.ppf(0.95))
    assert kernels.cdf(model.lower_).mean() == pytest.approx(0.01)
    assert kernels.sf(model.upper_).mean() == pytest.approx(0.01)


def test_scores_are_signed_distances_to_the_surface():
    model = APR(scale=None).fit([[[0, 0]], [[4, 2]], [[9, 1]], [[2, 9]]], [1, 1, 0, 0])
    corner = model.upper_
    scores = model.instance_scores([corner + np.array([[3, 4], [2, -1], [0, 0], [-1, -0.25]])])
    np.testing.assert_allclose(scores[0], [-5, -2, 0, 0.25], atol=1e-12)


def test_a_box_of_no_width_holds_its_instances():
    bags = [[[1, 0], [7, 7]], [[1, 0]], [[2, 0]], [[1, 3]]]
    assert APR().fit(bags, [1, 1, 0, 0]).predict(bags).tolist() == [1, 1, 0, 0]


def test_class_weight_moves_the_decision_but_not_the_box():
    bags, y = [[[0]], [[5]], [[10]], [[10.5]], [[11]], [[30]]], [1, 1, 1, 0, 0, 0]
    plain, weighted = APR().fit(bags, y), APR(class_weight="balanced").fit(bags, y)
    assert plain.upper_ == weighted.upper_
    assert plain.predict(bags).tolist() == [1, 1, 1, 1, 1, 0]
    assert weighted.predict(bags).tolist() == y


@pytest.mark.parametrize(("name", "value"), [("tau", 1), ("epsilon", 0), ("margin", -1)])
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        APR(**{name: value}).fit(*random_bags(0))
