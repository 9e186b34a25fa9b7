"""Set the memory that each kind of job asks of a cluster against the peak that Snakemake measures.

python -m benchmarks.memory_requests FOLDER [benchmarks] [streamed] [sparse]
"""

import subprocess
import sys
from ast import literal_eval
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bagspace import SNAKEFILE
from benchmarks.one_pass import SLIDES, cohort

_LANDMARKS = [
    {"name": f"large_{name}", "method": name, "params": {"landmarks": 1024}}
    for name in ("auto", "mind", "proportions")
]
# As a module, each job starts its own Python, as it does on a cluster.
PARENT = """
module mil:
    snakefile: {snakefile!r}
    config: {config}

use rule * from mil
"""


def benchmarks(_folder: Path) -> dict[str, Any]:
    """The most instances, the most bags, the widest rows and the widest sparse rows."""
    return {
        "datasets": ["musk2", "african", "ucsb_breast", "web1", "tcga_brca"],
        "methods": ["auto", "mind", "miles", "mild_b", "milboost", "abmil"],
        "experiments": {"comparison": {}},
    }


def streamed(_folder: Path) -> dict[str, Any]:
    """Slides that stay in their files."""
    slides = {"name": "slides", "path": str(cohort("distinct", SLIDES, 1))}
    return {"datasets": [slides], "methods": [*_LANDMARKS, "mean_pool"]}


def sparse(folder: Path) -> dict[str, Any]:
    """Pages of words, which would take 3.2 GB as a dense matrix."""
    rng, path = np.random.default_rng(0), folder.absolute() / "pages.svm"
    with path.open("w") as file:
        for row in range(20_000):
            words = " ".join(f"{word}:1" for word in np.unique(rng.zipf(1.2, 150) % 20_000 + 1))
            print(f"{row}:{row // 100}:{row // 100 % 2 * 2 - 1} {words}", file=file)
    methods = ["mind", "milboost", "mean_pool", *_LANDMARKS[:2]]
    return {"datasets": [{"name": "pages", "path": str(path)}], "methods": methods}


STUDIES = {study.__name__: study for study in (benchmarks, streamed, sparse)}


def measure(name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    config = {"name": name, "folds": 2, "repeats": 1, **STUDIES[name](folder)}
    (folder / "Snakefile").write_text(PARENT.format(snakefile=SNAKEFILE, config=repr(config)))
    options = ["--cores", "2", "--benchmark-extended", "--quiet", "--"]
    target = f"results/{name}/{'scores.csv' if name == 'benchmarks' else 'report.html'}"
    subprocess.run([sys.executable, "-m", "snakemake", *options, target], cwd=folder, check=True)
    jobs = pd.concat(pd.read_csv(file, sep="\t") for file in folder.glob("results/*/logs/**/*.tsv"))
    jobs["asked"] = [literal_eval(resources).get("mem_mb") for resources in jobs["resources"]]
    jobs = jobs.dropna(subset="asked")  # Light jobs ask for nothing.
    jobs["share"] = jobs["max_rss"] / jobs["asked"]
    fullest = jobs.sort_values("share").groupby("rule_name").tail(3)
    print(fullest[["rule_name", "wildcards", "max_rss", "asked", "share"]].to_string(index=False))


if __name__ == "__main__":
    for wanted in sys.argv[2:] or STUDIES:
        measure(wanted, Path(sys.argv[1], wanted))
