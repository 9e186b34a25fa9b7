"""What `predict` leaves unimported, since importing is most of its time."""

import subprocess
import sys

import numpy as np
from learner_checks import planted

from bagspace.learners import AutoMIL
from bagspace.models import save_model

PROGRAM = """
import sys
from bagspace.models import load_model
model = load_model(sys.argv[1])
from bagspace.models import predict_bags
print(predict_bags(model, [[[0.5] * model.n_features_in_]])["score"][0])
print(*sorted({"scipy.stats", "scipy.optimize", "sklearn.metrics", "skops"} & set(sys.modules)))
from sklearn.utils.fixes import scipy
print(scipy.stats.rankdata([5, 3])[0], scipy.stats is sys.modules["scipy.stats"])
"""


def test_the_default_model_predicts_without_what_only_fitting_needs(tmp_path):
    model = AutoMIL().fit(*planted()[:2])
    save_model(model, file := tmp_path / "model.skops")
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, file], text=True)
    score, imported, later = printed.splitlines()
    assert np.isclose(float(score), model.decision_function([[[0.5] * model.n_features_in_]])[0])
    assert imported == ""
    assert later == "2.0 True"
