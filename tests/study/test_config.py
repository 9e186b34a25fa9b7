import pytest

from bagspace.datasets import dataset_info
from bagspace.study.config import ConfigError, load_config, save_config
from bagspace.study.plan import Plan
from bagspace.study.resources import Needs
from bagspace.utils.files import project_file

TABLES = ("comparison", "measures")
MINIMAL = "name: s\ndatasets: [musk1]\n"
OWN = "name: s\ndatasets: [{name: d, path: c.yaml}]\n"
MIND = "methods: [{name: m, method: mind, %s}]\n"


class Wildcards(dict):
    __getattr__ = dict.__getitem__


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **overrides):
        (tmp_path / "c.yaml").write_text(text, encoding=encoding)
        return load_config([tmp_path / "c.yaml"], overrides)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_stays_text_and_numbers_are_numbers(load, tmp_path, encoding):
    (tmp_path / "é.csv").touch()
    config = load(
        "name: 007\nfolds: '5'\ndatasets: [{name: 1e3, path: é.csv, positive: no}]\n"
        "methods: [{name: m, method: mind, params: {C: 1e-3, class_weight: {0: 2}}}]\n",
        encoding,
    )
    assert (config["name"], config["folds"]) == ("007", 5)
    assert config["datasets"] == [
        {"name": "1e3", "path": str(tmp_path / "é.csv"), "positive": "no"}
    ]
    assert config["methods"][0]["params"] == {"C": 0.001, "class_weight": {0: 2}}
    save_config(config, tmp_path / "saved.yaml")
    assert load_config([tmp_path / "saved.yaml"]) == config


def test_a_config_that_was_written_as_yaml_1_1_keeps_its_meaning(load):
    """PyYAML, which writes a results folder's config, quotes '007' but neither 008 nor 1e3."""
    config = load(
        "name: 008\nretry_failed: yes\nexperiments: {curves: off}\n"
        "datasets: [{name: 1e3, path: c.yaml, classes: ['007', 0o7, 'no'], impute: no}]\n"
        + MIND
        % "params: {a: no, b: 'no', c: None, d: 1.0e-05, e: 010, f: 2024-01-02, g: y}"
    )
    (dataset,), (method,) = config["datasets"], config["methods"]
    assert (config["name"], dataset["name"]) == ("008", "1e3")
    assert dataset["classes"] == ["007", "0o7", "no"]
    assert config["retry_failed"] is True
    assert dataset["impute"] is config["experiments"]["curves"]["enabled"] is False
    assert [*method["params"].values()] == [False, "no", None, 1e-5, 10, "2024-01-02", "y"]


def test_merged_mappings_can_be_merged_and_used_again(load):
    params = ["&a {C: 1, seed: 2}", "&b {<<: *a, C: 3}", "{<<: *b, seed: 4}", "*b"]
    entries = (f"{{name: m{i}, method: mind, params: {text}}}" for i, text in enumerate(params))
    methods = load(f"{MINIMAL}methods: [{', '.join(entries)}]")["methods"]
    found = [(method["params"]["C"], method["params"]["seed"]) for method in methods]
    assert found == [(1, 2), (3, 2), (3, 4), (3, 2)]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("fold: 3", "unknown key 'fold'. Did you mean 'folds'"),
        ("folds: 1", "folds: 1 is less than the minimum"),
        ("folds: 3\nfolds: 4", "line 4: the key 'folds' is given twice"),
        (MIND % "params: {<<: {C: 1}, C: 2, C: 3}", "line 3: the key 'C' is given twice"),
        (MIND % "params: &own {C: *own}", "an alias refers to itself"),
        ("version: 2", "needs a newer bagspace"),
        ("skip: musk", "unknown dataset 'musk'"),
        ("skip: musk1", "every dataset is skipped"),
        ("methods: [MILES]", "Did you mean 'miles'"),
        ("methods: [mind, mind]", "listed 2 times"),
        ("methods: [{name: mind, params: {C: 2}}]", "built-in method and takes no 'params'"),
        ("methods: [{name: ../x, class: a.B}]", "not a plain name"),
        ("methods: [{name: x, class: no_such_module.B}]", "no module 'no_such_module'"),
        ("methods: [{name: x, predictions: {musk1: none.csv}}]", "no file 'none.csv'"),
        ("experiments: {curves: {iteration: 3}}", "experiments.curves: unknown key 'iteration'"),
        ("methods:\n\t- mind", "not tabs"),
        ("methods: [{name: x, class: os.Path, like: mnd}]", "Did you mean 'mind'"),
        (MIND % "like: miles", "needs a `class`"),
        (MIND % "colour: red", "'red' is not a colour such as"),
        ("methods: [{name: mind, class: os.Path}]", "built-in method and takes no 'class'"),
        (MIND % "params: {classifier: {class: sklearn.svm.SVC, C: 9}}", "put 'C' under the"),
        (MIND % "grid: {classifier: [{class: sklearn.svm.SVC, C: 9}]}", "put 'C' under the"),
        (MIND % "params: {measure: {function: a.f, params: {q: 1}}}", "a.f takes no 'params'"),
        (MIND % "params: {classifier: {class: sklearn.svm.SVC, params: }}", "must hold `name"),
        (MIND % "params: {1: 2}", "must hold `name"),
        (MIND % "params: {measure: meanmn}", "Did you mean 'meanmin'"),
        (MIND % "params: {measure: [minmin, emd]}", "use `grid`"),
        (MIND % "grid: {measure: [w]}" + "measures: [{name: w, measure: emd}]", "cannot name"),
        (
            "methods: [{name: x, predictions: {musk1: c.yaml}}]\n"
            "experiments: {noise: {methods: [x]}}",
            "only in the comparison",
        ),
    ],
)
def test_mistakes_are_named(load, extra, message):
    with pytest.raises(ConfigError, match=message):
        load(MINIMAL + extra)


@pytest.mark.parametrize(
    ("extra", "scale"),
    [
        (MIND % "params: {metric: cityblock}", "fold"),
        (MIND % "params: {metric: jaccard}", "none"),
        (MIND % "grid: {C: [1, 2]}", "fold"),
        (MIND % "grid: {metric: [tanimoto, dice]}", "none"),
        (MIND % "grid: {scale: [standard, null]}", "none"),
        (MIND % "params: {C: 2}" + "scaling: none", "none"),
    ],
)
def test_bags_are_not_z_scored_against_the_users_meaning(load, extra, scale):
    assert Plan(load(OWN + extra)).jobs["comparison", "d", "m", "0"].scale == scale


def test_a_method_refines_the_measure_that_it_names(load):
    measure = "measures: [{name: w, measure: cauchy_schwarz, params: {sigma: 2, sigma_scale: 3}}]"
    plan = Plan(load(OWN + MIND % "params: {measure: w, measure_params: {sigma: 5}}" + measure))
    (cell,) = plan.jobs["comparison", "d", "m", "0"].cells
    assert cell.estimator["params"] == {
        "measure": "cauchy_schwarz",
        "measure_params": {"sigma": 5, "sigma_scale": 3},
    }


def test_skip_arrives_from_the_command_line_as_one_string(load):
    plan = Plan(load("name: s\ndatasets: [musk1, fox, web4]\nmethods: mind", skip="fox,web4"))
    assert (plan.datasets.skipped, {key[1] for key in plan.jobs}) == (["fox", "web4"], {"musk1"})


def test_the_paper_is_its_fourteen_datasets_under_its_protocol():
    plan = Plan(load_config([project_file("config/paper.yaml")]))
    assert len(plan.settings["comparison"]["datasets"]) == 14
    assert len(plan.jobs["comparison", "web4", "miles", "0"].folds) == 50
    scales = {key[1:3]: job.scale for key, job in plan.jobs.items() if key[0] in TABLES}
    assert [scales["musk1", unit] for unit in ("mind", "meanmin")] == ["none"] * 2
    assert [scales["musk1", unit] for unit in ("miles", "emd", "matching")] == ["standard"] * 3
    assert scales["brown_creeper", "meanmean"] == "none"
    assert plan.jobs["fixed_split", "web1_full", "minimax", "0"].folds == ((0, 0, 0),)
    assert scales["brown_creeper", "mind"] == "standard"


def test_the_quick_study_needs_only_pip():
    plan = Plan(load_config([project_file("config/config.yaml")]))
    files = {key for name in plan.datasets for key in dataset_info(name).files}
    files |= {
        key
        for name in plan.settings["instances"]["datasets"]
        for key in dataset_info(name).instance_label_files
    }
    assert files == set(dataset_info("musk1").files)


def test_requests_grow_with_the_dataset_and_with_each_attempt(load):
    needs = Needs(Plan(load("name: s\ndatasets: [musk1, ajax_orange]\nmethods: [miles]")), str)
    small, large = (
        Wildcards(experiment="comparison", dataset=name, unit="miles", batch="0")
        for name in ("musk1", "ajax_orange")
    )
    for request in (needs.fit_memory, needs.fit_time):
        assert request(small, 1) < request(large, 1) < request(large, 2)
    assert needs.fit_memory(large, 1) > 47414 * 1500 * 8 / 1e6
