"""What the planner makes of the declarations of methods and measures."""

import sys
from dataclasses import replace

import pytest

from bagspace import learners
from bagspace.evaluation.records import MatrixSpec
from bagspace.evaluation.specs import build
from bagspace.learners.catalog import builtin_methods, inherited
from bagspace.study.config import ConfigError, load_config
from bagspace.study.plan import Plan
from bagspace.study.reports import report_context
from bagspace.utils.hashing import digest

MINE = """
import bagspace.learners
from bagspace import MInD

class Mine(MInD): pass
class Further(Mine): pass
class Auto(bagspace.learners.AutoMIL): pass
class Foreign:
    def __init__(self, source=None, scale=3): self.source, self.scale = source, scale
def gap(a, b): return 0
"""


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    (tmp_path / "declared.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("declared", None)


def plan_of(*methods, dataset="alt_atheism", **settings):
    return Plan(
        load_config([], {"name": "s", "datasets": [dataset], "methods": methods} | settings)
    )


def job_of(entry, dataset="alt_atheism"):
    (job,) = plan_of({"name": "m", **entry}, dataset=dataset).jobs.values()
    return job


@pytest.mark.parametrize("dataset", ["alt_atheism", "brown_creeper"])
@pytest.mark.parametrize(
    ("entry", "base"),
    [
        ({"class": "declared.Mine"}, "mind"),
        ({"class": "declared.Further"}, "mind"),
        ({"class": "bagspace.MInD"}, "mind"),
        ({"class": "declared.Auto"}, "auto"),
        ({"class": "declared.Foreign", "like": "mind"}, "mind"),
    ],
)
def test_a_subclass_or_a_likeness_is_planned_as_its_base(entry, base, dataset):
    own, ours = job_of(entry, dataset), job_of({"method": base}, dataset)
    assert own.matrices == ours.matrices != ()
    aside = {"estimator": None, "tasks": None}
    assert replace(own.cells[0], **aside) == replace(ours.cells[0], **aside)


@pytest.mark.parametrize(
    ("entry", "source", "scale"),
    [
        ({"class": "declared.Mine"}, "store", None),
        ({"class": "declared.Auto"}, "store", "standard"),
        ({"class": "declared.Foreign"}, None, 3),
        ({"class": "declared.Foreign", "matrices": [{"measure": "emd"}]}, "store", 3),
    ],
)
def test_who_is_given_the_store_and_who_keeps_its_scaling(entry, source, scale):
    model = build(job_of(entry).cells[0].estimator, source="store")
    assert (model.source, model.scale) == (source, scale)


@pytest.mark.parametrize(
    ("entry", "measures"),
    [
        ({"method": "mind", "params": {"prototypes": 20}}, []),
        ({"method": "mind", "params": {"prototypes": "sparse"}}, ["meanmin"]),
        ({"method": "mind", "grid": {"prototypes": [2, 5]}}, []),
        ({"method": "mind", "grid": {"measure": ["emd", "maxmin"], "C": [1]}}, ["emd", "maxmin"]),
        ({"method": "miles", "params": {"kernel": "linear"}}, []),
        ({"method": "migraph"}, ["kernel"]),
    ],
)
def test_only_the_matrices_that_will_be_read_are_built(entry, measures):
    (cell,) = job_of(entry).cells
    assert [matrix.measure for matrix in cell.matrices] == measures
    assert cell.uses_store == bool(measures)


def test_every_estimator_of_bags_is_declared_truly():
    for name in set(learners.__all__) - {"OneNormSVM"}:
        assert inherited(f"bagspace.learners.{name}").estimator.endswith(f".{name}")
    for method in builtin_methods().values():
        model = build({"class": method.estimator})
        assert hasattr(model, "instance_scores") == method.scores_instances, method.title
        assert model._takes_landmarks == method.takes_landmarks, method.title
        reads_store = bool(method.matrices) or method.takes_landmarks
        assert ("source" in model.get_params()) == reads_store, method.title


def test_a_method_that_does_not_serve_the_task_is_refused():
    with pytest.raises(ConfigError, match=r"m cannot serve the task regression\. These can: mind"):
        plan_of({"name": "m", "class": "declared.Mine"}, dataset="thrombin")


def test_a_title_or_a_colour_refits_nothing():
    entry = {"name": "m", "class": "declared.Mine"}
    plain, styled = plan_of(entry), plan_of(entry | {"title": "Mine", "colour": "#112233"})
    assert digest(repr(plain.jobs)) == digest(repr(styled.jobs))
    looks = report_context(styled, "comparison")["own_methods"]
    assert looks == {"m": {"title": "Mine", "colour": "#112233"}}


def test_a_users_own_keeps_a_name_that_a_later_release_takes():
    plan = plan_of(measures=[{"name": "matching", "function": "declared.gap"}])
    (matrix,) = plan.matrices.values()
    assert matrix.spec == MatrixSpec({"function": "declared.gap"})
    assert report_context(plan, "measures")["own_measures"] == ["matching"]


def test_the_papers_conventions_apply_to_benchmarks_alone(tmp_path):
    (tmp_path / "d.csv").touch()
    wider = {"name": "wider", "measure": "cauchy_schwarz", "params": {"sigma": 9}}
    datasets = ["brown_creeper", {"name": "d", "path": "d.csv"}]
    measures = ["meanmean", "cauchy_schwarz", wider]
    plan = plan_of(datasets=datasets, measures=measures, scaling="dataset")
    found = {key[1:3]: (j.scale, j.cells[0].matrices[0].params) for key, j in plan.jobs.items()}
    assert found == {
        ("brown_creeper", "meanmean"): ("none", {}),
        ("brown_creeper", "cauchy_schwarz"): ("standard", {"sigma_scale": 0.5}),
        ("brown_creeper", "wider"): ("standard", {"sigma": 9}),
        ("d", "meanmean"): ("fold", {}),
        ("d", "cauchy_schwarz"): ("fold", {}),
        ("d", "wider"): ("fold", {"sigma": 9}),
    }


def test_a_module_that_cannot_be_found_gets_a_warning():
    (notice,) = plan_of(measures=[{"name": "f", "function": "declared.lost.f"}]).notices
    assert "The module declared.lost cannot be found" in notice


def test_a_dataset_without_a_split_of_its_makers_is_refused():
    with pytest.raises(ConfigError, match="fixed_split: the makers of alt_atheism fixed no split"):
        plan_of(experiments={"fixed_split": {"datasets": ["alt_atheism"]}})
