"""Set the memory that each kind of job asks of a cluster against the peak that Snakemake measures.

python -m benchmarks.memory_requests FOLDER
"""

import json
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import pandas as pd

from bagspace import SNAKEFILE

# The most instances, the most bags, the widest rows and the widest sparse rows.
CONFIG = {
    "folds": 2,
    "repeats": 1,
    "datasets": ["musk2", "african", "ucsb_breast", "web1", "tcga_brca"],
    "methods": ["auto", "mind", "miles", "mild_b", "milboost", "abmil"],
    "experiments": {"comparison": {}},
}
# As a module, each job starts its own Python, as it does on a cluster.
PARENT = f"""
module mil:
    snakefile: {SNAKEFILE!r}
    config: {json.dumps({"name": "requests", **CONFIG})}

use rule * from mil
"""


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Snakefile").write_text(PARENT)
    options = [
        "--cores",
        "2",
        "--benchmark-extended",
        "--quiet",
        "--",
        "results/requests/scores.csv",
    ]
    subprocess.run([sys.executable, "-m", "snakemake", *options], cwd=folder, check=True)
    jobs = pd.concat(pd.read_csv(file, sep="\t") for file in folder.glob("results/*/logs/**/*.tsv"))
    jobs["asked"] = [literal_eval(resources).get("mem_mb") for resources in jobs["resources"]]
    jobs = jobs.dropna(subset="asked")  # Light jobs ask for nothing.
    jobs["share"] = jobs["max_rss"] / jobs["asked"]
    fullest = jobs.sort_values("share").groupby("rule_name").tail(3)
    print(fullest[["rule_name", "wildcards", "max_rss", "asked", "share"]].to_string(index=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
