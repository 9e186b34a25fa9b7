"""PyTorch's int8 product, the rule that chooses it, and devices."""

import os
import pickle
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from command_line import refusal
from distances.hard_instances import KINDS, strict_product
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from bagspace import Bags, MInD, bag_distances
from bagspace.distances import DistanceStore, _integer_product, _minima, source
from bagspace.distances._integer_product import integer_product
from bagspace.distances.landmark_search import LandmarkSearch
from bagspace.learners import MILES, AttentionMIL, CitationKNN, MILDBag, MILDInstance
from bagspace.learners.base import estimator
from bagspace.models import load_model, save_model
from bagspace.utils.devices import check_device

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="the `deep` extra is missing")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not torch.cuda.device_count():
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture
def fresh_rule(monkeypatch):
    """A process that has done no work, on a processor that suits int8."""
    monkeypatch.setattr(_integer_product, "_forgone", 0.0)
    monkeypatch.setattr(_integer_product, "_has_integer_instructions", lambda: True)
    monkeypatch.setattr(_integer_product, "_on_processor", lambda: "int8")
    monkeypatch.setitem(sys.modules, "torch", None)


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Lets "cuda" pass, with a product that has CUDA's limits. Lists the devices asked for."""
    asked = []
    for module in (source, estimator):
        monkeypatch.setattr(module, "check_device", partial(check_device, present=False))
    monkeypatch.setattr(
        _integer_product, "_on_gpu", lambda name: asked.append(name) or strict_product
    )
    return asked


def slides(count=8, size=150, width=300):
    rng = np.random.default_rng(0)
    y = np.arange(count) % 2
    return Bags(list(rng.normal(size=(count, size, width)) + y[:, None, None] / 4)), y


@pytest.mark.parametrize("kind", ["plain", "ties", "outliers", "half steps", "offset"])
def test_pytorch_gives_the_same_bits_on_every_device(device, kind, monkeypatch):
    rng, product = np.random.default_rng(0), partial(_integer_product._multiplier, device)
    x = KINDS[kind](rng, rng.normal(size=(700, 203)), "float32").astype(np.float32)
    bags, results = Bags(np.split(x, [5, 300])), []
    for chosen in (None, product):
        for module in (_minima, sys.modules[LandmarkSearch.__module__]):
            monkeypatch.setattr(module, "integer_product", lambda *_, chosen=chosen: chosen)
        found = [bag_distances(bags, dtype=dtype, n_jobs=2) for dtype in ("float32", "float64")]
        results.append([*found, *LandmarkSearch(x[:45], [0, 3])(x[45:])])
    for expected, found in zip(*results, strict=True):
        assert_array_equal(found, expected)


def test_a_network_repeats_its_fit_on_a_device_and_then_predicts_on_the_processor(device, tmp_path):
    bags, y = slides(20, 30, 8)
    model = AttentionMIL(max_epochs=3, device=device)
    scores = model.fit(bags, y).decision_function(bags)
    assert_array_equal(clone(model).fit(bags, y).decision_function(bags), scores)
    save_model(model, tmp_path / "model.bagspace")
    loaded = load_model(tmp_path / "model.bagspace")
    assert loaded.device == "cpu"
    assert_allclose(loaded.decision_function(bags), scores, rtol=1e-9, atol=1e-12)


@needs_torch
def test_the_network_stays_on_the_device_of_its_weights():
    import torch

    from bagspace.learners.networks.gated_attention import GatedAttention

    network, batch = GatedAttention(8, 1).to("meta"), (torch.empty(15, 8, device="meta"), [5] * 3)
    outputs = network.attended(*batch)[1], network.parts(*batch)
    assert [(output.device.type, *output.shape) for output in outputs] == [("meta", 15, 1)] * 2


def test_pytorch_is_imported_once_the_work_repays_it(fresh_rule):
    small = [(1e6, 1024, 0.01), (1e12, 30, 0), (1e12, 200, 0.2), (1e12, 9000, 0)]
    assert not any(integer_product("cpu", *work) for work in 1000 * small)
    chosen = [integer_product("cpu", 1e8, 1024, 0.001) for _ in range(4)]
    assert chosen == [None, None, "int8", "int8"]


def test_a_processor_without_int8_instructions_keeps_to_float32(fresh_rule, monkeypatch):
    monkeypatch.setattr(_integer_product, "_has_integer_instructions", lambda: False)
    assert integer_product("cpu", 1e12, 1024, 0.001) is None


def test_without_pytorch_the_processor_keeps_to_float32(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert _integer_product._on_processor.__wrapped__() is None


def saturating(device, y, height):
    """As oneDNN without VNNI: one side is made unsigned, and each two products sum in 16 bits."""

    def multiply(x):
        terms = (x.astype(int) + 128)[:, None] * y
        sums = (terms[..., ::2] + terms[..., 1::2]).clip(-(2**15), 2**15 - 1)
        return sums.sum(axis=2) - 128 * y.sum(axis=1)

    return multiply


def missing(device, y, height):
    raise AttributeError("module 'torch' has no attribute '_int_mm'")


@pytest.mark.parametrize(
    ("multiplier", "is_fast", "is_used"),
    [
        (lambda device, *rest: strict_product(*rest), True, True),
        (lambda device, *rest: strict_product(*rest), False, False),
        (saturating, True, False),
        (missing, True, False),
    ],
)
def test_a_product_is_tried_before_it_is_trusted(multiplier, is_fast, is_used, monkeypatch):
    monkeypatch.setattr(_integer_product, "_multiplier", multiplier)
    monkeypatch.setattr(_integer_product, "_is_fast", lambda product: is_fast)
    assert bool(_integer_product._on_processor.__wrapped__()) == is_used
    if multiplier in (saturating, missing):
        with pytest.raises(ValueError, match=r"does not work on cuda .* device='cpu'"):
            _integer_product._on_gpu.__wrapped__("cuda")


PROGRAM = """
import os, signal, sys
import numpy as np, psutil
from bagspace import bag_distances
from bagspace.distances import _integer_product, _minima

bags = list(np.random.default_rng(0).normal(size=(3, 600, 256)))
expected = bag_distances(bags)
assert "torch" not in sys.modules
import torch

torch.set_num_threads(2)
_minima.integer_product = lambda *_: lambda *rest: _integer_product._multiplier("cpu", *rest)
before = psutil.Process().num_threads()
assert (bag_distances(bags) == expected).all()
assert (psutil.Process().num_threads(), torch.get_num_threads()) == (before, 2)
torch.ones(2**20).exp()  # This starts threads of OpenMP, for which a fork would wait for ever.
if not os.fork():
    signal.alarm(60)
    os._exit(int(any((bag_distances(bags, n_jobs=n) != expected).any() for n in (1, 2))))
assert os.wait()[1] == 0
"""


@needs_torch
@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_small_work_imports_nothing_and_int8_starts_no_threads_and_works_in_a_fork():
    run = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("learner", [MInD, CitationKNN, MILES, MILDBag, MILDInstance])
def test_a_learner_uses_its_device_and_is_saved_without_it(learner, pretend_gpu, tmp_path):
    bags, y = slides()
    model = pickle.loads(pickle.dumps(learner(device="cuda:1"))).fit(bags, y)
    assert set(pretend_gpu) == {"cuda:1"}
    scores = model.decision_function(bags[:3])
    assert_array_equal(learner().fit(bags, y).decision_function(bags[:3]), scores)
    pickled = pickle.dumps(model)
    save_model(model, tmp_path / "model.bagspace")
    assert model.device == "cuda:1"
    pretend_gpu.clear()
    for loaded in (pickle.loads(pickled), load_model(tmp_path / "model.bagspace")):
        assert_array_equal(loaded.decision_function(bags[:3]), scores)
        loaded.predict_proba(bags[:3])
    assert not pretend_gpu


def test_a_store_serves_every_device_the_same_matrix(pretend_gpu, tmp_path):
    (bags, _), store = slides(), DistanceStore(tmp_path / "store")
    found = store.on("cuda").distances(bags, bags, measure="meanmin", symmetrize=None)
    assert (pretend_gpu, store.device) == (["cuda"], "cpu")
    [path] = store.path.glob("*.npy")
    assert store.build(bags, "meanmin") == path
    assert_array_equal(found, bag_distances(bags, symmetrize=None))


def test_a_device_that_cannot_be_used_is_refused_before_any_work(tmp_path):
    bags, y = slides(4, 2, 2)
    for name in ("gpu", "cuda:", "cuda:01", 0):
        with pytest.raises(ValueError, match="takes cpu, cuda or a numbered GPU"):
            bag_distances(bags, device=name)
    reason = "cuda:99 cannot be used: .* or give" if find_spec("torch") else "the `deep` extra"
    with pytest.raises(ValueError, match=reason):
        MInD(device="cuda:99").fit(bags, y)
    said = refusal("distances", "absent.csv", "--device", "cuda:99", "--out", tmp_path / "d.csv")
    assert ("--device cpu" if find_spec("torch") else "`deep`") in said


@pytest.mark.parametrize(
    ("is_built", "count", "cause"),
    [(False, 0, "built without CUDA"), (True, 0, "finds no GPU"), (True, 1, "finds is cuda:0")],
)
def test_the_refusal_names_what_is_missing(is_built, count, cause, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: is_built)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
    with pytest.raises(ValueError, match=cause):
        check_device("cuda:1")
    if count:
        assert check_device(torch.device("cuda:0")) == "cuda:0"


def test_a_users_measure_still_gets_a_keyword_named_device():
    found = bag_distances([[[0]]], measure=lambda a, b, device: len(device), device="mine")
    assert found.tolist() == [[4]]
