"""What `predict` leaves unimported, since importing is most of its time."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from learner_checks import planted

import bagspace
from bagspace.learners import AutoMIL
from bagspace.models import save_model

PROGRAM = """
import sys
from pathlib import Path
from bagspace.cli._inputs import load
model = load(Path(sys.argv[1]), None, 1)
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


def test_only_commands_put_a_placeholder_in_the_place_of_scipy_stats():
    sources = (package := Path(bagspace.__file__).parent).rglob("*.py")
    users = [f for f in sources if "import_sklearn_lightly" in f.read_text(encoding="utf-8")]
    assert {file.relative_to(package).parts[0] for file in users} == {"cli", "utils"}
