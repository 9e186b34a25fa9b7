import numpy as np

from bagspace.bags.segments import bag_argmax, mean_log_odds, noisy_or_log_odds

OFFSETS = np.array([0, 2, 4, 5])
EXTREME = np.array([-900.0, -900.0, 900.0, 800.0, 0.0])


def test_argmax_takes_the_first_of_ties_in_each_bag():
    assert bag_argmax(np.array([1.0, 1.0, 0.0, 1.0, -5.0]), OFFSETS).tolist() == [0, 3, 4]


def test_pooling_keeps_odds_beyond_floats_apart():
    expected = [-900 + np.log(2), 1700, 0]
    np.testing.assert_allclose(noisy_or_log_odds(EXTREME, OFFSETS), expected, atol=1e-9)
    np.testing.assert_allclose(mean_log_odds(EXTREME, OFFSETS), [-900, 800 + np.log(2), 0])
