from pathlib import Path

import pytest
import yaml
from command_line import attempt, refusal, succeed

from bagspace.cli.study import study_command
from bagspace.launch.process import BusyError, run_quietly
from bagspace.utils.files import project_file


def planned(arguments=""):
    """The config that Snakemake is handed, and the arguments that follow the Snakefile."""
    command = study_command(arguments.split())
    saved = Path(command[command.index("--configfile") + 1])
    return yaml.safe_load(saved.read_bytes()), command[command.index("--snakefile") + 2 :]


def test_the_default_is_the_config_here_and_else_the_quick_study():
    assert planned()[0]["name"] == "example"
    assert planned("paper")[0]["name"] == planned("--config paper")[0]["name"] == "paper"
    Path("config.yaml").unlink()
    assert planned()[0]["name"] == "quick"


@pytest.mark.parametrize(
    "arguments",
    [
        "--config config.yaml repeats=3 splits -n",
        "--config=config.yaml --config repeats=3 splits -n",
        "splits --configfile config.yaml -n -C repeats=3",
        "-n --config repeats=3 config.yaml splits",
    ],
)
def test_files_settings_and_targets_are_told_apart(arguments):
    config, others = planned(arguments)
    assert (config["name"], config["repeats"]) == ("example", 3)
    assert others == ["splits", "-n", "--cores", "all"]


def test_settings_are_read_by_the_schema():
    settings = "name=007 skip=fox,web4 methods=[mind,apr] experiments.curves=false"
    config = planned(f"--config paper {settings}")[0]
    assert (config["name"], config["skip"]) == ("007", ["fox", "web4"])
    assert config["methods"] == [{"name": "mind"}, {"name": "apr"}]
    assert config["experiments"]["curves"]["enabled"] is False


@pytest.mark.parametrize("cores", ["-c1", "-j 4", "--cores=2", "-nc 2", "--profile mine"])
def test_the_users_cores_stand(cores):
    assert planned(cores)[1] == cores.split()


def test_a_packaged_profile_gives_way_to_the_users():
    assert planned("--profile=slurm")[1] == ["--profile", str(project_file("profiles/slurm"))]
    Path("slurm").mkdir()
    assert planned("--profile slurm")[1] == ["--profile", "slurm"]


def test_files_are_found_from_another_working_folder():
    config = planned("--config config.yaml --directory elsewhere")[0]
    assert Path("elsewhere", config["datasets"][0]["path"]).samefile("bags.csv")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--config", "needs a file"),
        ("--config absent.yaml", "absent.yaml"),
        ("--config repeat=2", "Did you mean 'repeats'"),
    ],
)
def test_refusals(arguments, cause):
    assert cause in refusal("study", *arguments.split())


def test_the_results_do_not_replace_the_config(warm):
    refused = attempt("study", "--config", "results=.")
    assert refused.status == 2
    assert "would replace config.yaml" in refused.err.splitlines()[-1]


def test_snakemake_runs_a_config_that_it_could_not_read(monkeypatch):
    Path("wide.yaml").write_text(Path("config.yaml").read_text(), encoding="utf-16")
    Path("random.py").write_text("raise SystemExit('The folder hid a module of Python')")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    listed = succeed("study", "--config", "wide.yaml", "splits", "--dry-run").out
    assert "split_folds" in listed and "fit_folds" not in listed
    refused = attempt("study", "--no-such-option")
    assert refused.status == 2 and "unrecognized arguments: --no-such-option" in refused.err


def test_a_run_shows_its_progress_and_keeps_the_log(warm):
    done = succeed("study", "splits", "--config", "config.yaml", "--directory", "there")
    *steps, last = done.out.splitlines()
    assert steps == [f"{count} of 3 steps done" for count in (1, 2, 3)] and not done.err
    assert last == f"The results are in {Path('there/results/example').resolve()}"
    assert "rule split_folds" in Path("there/.snakemake/study.log").read_text()
    # What runs no jobs has nothing to show but Snakemake's own words.
    assert (
        "Deleting results/example/splits"
        in succeed("study", "--delete-all-output", "--directory", "there").err
    )


def test_a_failed_job_ends_the_run_with_its_cause(warm):
    Path("bags.csv").write_text("bag,x\nb1,1\n")
    failed = attempt("study", "splits", "--config", "config.yaml")
    note, error = failed.err.splitlines()
    assert failed.status == 1 and note.endswith(".snakemake/study.log")
    assert error.startswith("bagspace: error: ") and "label" in error


def test_a_second_run_leaves_the_log_of_the_first():
    script = """echo first >&2; echo '["progress", 1, 1]' >> "$BAGSPACE_EVENTS" """
    log, command, kept = Path("run.log"), ["sh", "-c", script], []

    def start_another(*_):
        with pytest.raises(BusyError):
            run_quietly(command, log, print)
        kept.append(log.read_text())

    run_quietly(command, log, start_another)
    assert kept == ["first\n"]
