import re
from pathlib import Path

import numpy as np
import pytest
from command_line import attempt, read_rows, refusal, succeed, write_rows

from bagspace.io import Dataset
from bagspace.study.jobs import Places
from bagspace.study.plan import Plan
from bagspace.study.steps.bags import build_bags


@pytest.fixture
def planned(monkeypatch):
    """Run `compare` up to the workflow, and return the config and the notices."""
    configs = []
    monkeypatch.setenv("BAGSPACE_FORK_SERVER", "0")
    monkeypatch.setattr(
        "bagspace.cli.compare.run_comparison", lambda c, *_: configs.append(c) or []
    )
    monkeypatch.setattr("bagspace.cli.compare.show_comparison", lambda *_: None)

    def plan(rows, *options, name="data.csv"):
        outcome = succeed("compare", write_rows(name, rows), "--out", "out", *options)
        return configs.pop(), outcome.err

    return plan


def number(row):
    return int(row["bag"][3:])


def names(config):
    return {entry["name"] for entry in config["methods"]}


def test_methods_that_need_the_positive_class(planned, named_rows, three_class_rows):
    everything = names(planned(named_rows, "--positive", "active")[0])
    assert everything >= {"mind", "minimax", "simple_mil", "miles", "milboost", "mild_b"}
    config, notices = planned(named_rows)
    assert {"mind", "minimax"} <= names(config) and "milboost" not in names(config)
    assert all(name in notices for name in everything - names(config))
    assert "--positive active" in refusal("compare", "data.csv", "--out=o", "--methods=milboost")
    assert names(planned(three_class_rows)[0]) == everything


def test_folds_adapt_to_a_small_class(planned, rows):
    config, notices = planned([row | {"label": int(number(row) <= 4)} for row in rows])
    assert config["folds"] == 4 and "Class '1' has 4 bags" in notices
    config, notices = planned([row | {"site": number(row) % 3} for row in rows], "--group", "site")
    assert config["folds"] == 3 and "3 groups" in notices
    lone = write_rows("lone.csv", [row | {"label": int(number(row) == 1)} for row in rows])
    assert "Class '1' has 1 bag," in refusal("compare", lone, "--out", "out")


def test_the_checks_come_before_any_fit(planned, rows):
    leaky = [row | {"potency": int(row["label"]) + number(row) / 100} for row in rows]
    write_rows("data.csv", leaky)
    for command in ("compare", "fit"):
        error = refusal(command, "data.csv", "--out=out")
        assert re.search("label away: 'potency'.*--ignore potency", error)
        assert not Path("out").exists()
    assert "warning" not in planned(leaky, "--ignore", "potency")[1]
    assert "warning: You kept 'potency'" in planned(leaky, "--features", "*,potency")[1]


def test_a_patient_in_the_test_file_too_does_not_train(planned, rows):
    rows = [row | {"patient": number(row) % 50} for row in rows]
    test = write_rows("test.csv", [row for row in rows if number(row) > 30])
    _, notices = planned([row for row in rows if number(row) <= 30], "--test", test)
    assert re.search("'patient' on both sides.*up to 10 bags.*--group none", notices)


@pytest.mark.parametrize("is_edited", [False, True])
def test_the_study_takes_the_dataset_that_the_command_read(monkeypatch, rows, is_edited):
    def build(config, *_):
        if is_edited:
            write_rows("bags.csv", [row for row in rows if number(row) <= 40])
        else:
            monkeypatch.setattr("bagspace.study.steps.bags.read_quietly", None)
        source = Plan(config).source("bags")
        build_bags(source, Places("cache"), "b.npz", "summary.json", "checks.json")
        return []

    monkeypatch.setattr("bagspace.cli.compare.run_comparison", build)
    monkeypatch.setattr("bagspace.cli.compare.show_comparison", lambda *_: None)
    succeed("compare", "bags.csv", "--out=out")
    stored = Dataset.load("b.npz")
    assert (len(stored.bags), stored.positive) == (40 if is_edited else 60, "1")
    assert not list(Path("out").rglob("*.npz"))


def test_average_precision_names_its_class(planned, rows):
    rare = [row | {"label": "normal" if number(row) % 10 else "cancer"} for row in rows]
    assert "is that of 'cancer'" in planned(rare, "--metric", "average_precision")[1]


def test_a_column_of_folds_is_counted_for_the_study(planned, rows):
    config, _ = planned([row | {"fold": number(row) % 7} for row in rows], "--splits", "fold")
    assert Plan(config).split_job("data").splitting.folds == 7


def test_a_file_named_as_a_benchmark_stays_the_users(planned, rows):
    (entry,) = planned(rows, "--ignore", "width,charge", name="Musk1.csv")[0]["datasets"]
    assert (entry["name"], entry["title"]) == ("own_musk1", "Musk1")
    assert Path(entry["path"]).is_absolute() and entry["ignore"] == ["width,charge"]
    assert planned(rows, name="birds.csv")[0]["datasets"][0]["name"] == "birds"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--methods mind,mils", "Did you mean 'miles'"),
        ("--methods absent.Method", "no module 'absent'"),
        ("--metric f1", "'f1'"),
        ("--scaling robust", "'robust'"),
        ("--test absent.csv", "absent.csv"),
        ("--time-limit 0", "time_limit"),
    ],
)
def test_refusals_leave_nothing(options, cause):
    assert cause in refusal("compare", "bags.csv", "--out", "out", *options.split())
    assert not Path("out").exists()


def test_a_folder_in_use_keeps_its_log():
    Path("out/.snakemake/locks").mkdir(parents=True)
    Path("out/.snakemake/locks/0.output.lock").write_text("scores.csv\n")
    (log := Path("out/.snakemake/compare.log")).write_text("1 of 9 steps")
    assert "Another run is using out" in refusal("compare", "bags.csv", "--out", "out")
    assert log.read_text() == "1 of 9 steps"


def test_parameters_go_to_the_methods_that_take_them(planned, rows):
    asked = ["--methods=mind,miles,own.Mine", "--param=C=2", "--param=mind.measure=emd"]
    Path("own.py").write_text("class Mine: pass")
    mind, miles, own = planned(rows, *asked, "--param=own.Mine.depth=3")[0]["methods"]
    assert (mind["name"], mind["params"]) == ("mind", {"C": 2, "measure": "emd"})
    assert (miles["title"], own["params"]) == ("MILES (C=2)", {"depth": 3})
    for setting, cause in (("mesure=emd", "'measure'?"), ("apr.C=1", "not among mind")):
        assert cause in refusal("compare", "bags.csv", "--out=o", f"--param={setting}")


def test_a_whole_comparison_among_odd_names(three_class_rows):
    Path("own.py").write_text("class Broken:\n    def fit(self, bags, y):\n        1 / 0\n")
    rows = [row | {"site": number(row) % 5} for row in three_class_rows]
    rows = [row | {"<b>": number(row) % 11} for row in rows]
    rows.append(rows[0] | {"bag": "unlabelled", "label": ""})
    file = write_rows("my {bags} $(x) é'.csv", rows)
    out = Path('-out {a} [b] "$(touch hit)')
    options = ["--methods", "own.Broken,minimax,mind", "--folds", "3", "--group", "site"]
    outcome = succeed("compare", file, f"--out={out}", *options, "--keep", "matched")

    page = (out / "report.html").read_text(encoding="utf-8")
    warned = page.index("constant within every bag: &#39;&lt;b&gt;&#39;")
    assert page.index("<h2>Summary") < warned < page.index("<h2>Results")
    assert "Left out 1 bag with no label" in page and "(“site”) was on both sides" in page

    (splits,) = (out / "splits").glob("*.csv")
    assert len({(number(row) % 5, row["fold"]) for row in read_rows(splits)}) == 5

    scores = read_rows(out / "scores.csv")
    ranked = re.findall(r"^ +\d +\S+ +(\S+) +([\d.]+)", outcome.out, re.MULTILINE)
    means = {
        name: 100 * np.mean([float(row["auc"]) for row in scores if row["method"] == name])
        for name in ("mind", "minimax")
    }
    assert ranked == [(name, f"{means[name]:.1f}") for name in sorted(means, key=means.get)[::-1]]
    assert outcome.out.index("Estimated time") < outcome.out.index("Rank")
    assert "3 of 3 folds failed" in outcome.out and "ZeroDivisionError" in outcome.err
    assert "jobid" not in outcome.out + outcome.err
    assert str(out / "report.html") in outcome.out and (out / "report.html").is_file()
    assert not list(Path().rglob("hit"))


def test_the_workflows_refusal_is_passed_on(warm):
    test = write_rows("test.csv", [row | {"label": 2} for row in read_rows("new.csv")])
    outcome = attempt("compare", "bags.csv", "--test", test, "--out", "out")
    assert outcome.status == 1
    cause = r"error: \S+ has the label '2', which no training bag has\. "
    assert re.search(
        cause + r"Correct it, or list the classes to keep with --classes\n$", outcome.err
    )
