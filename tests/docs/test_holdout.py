import re
from pathlib import Path

import pandas as pd
import pytest

from bagspace.datasets import dataset_info

ROOT = Path(__file__).resolve().parents[2]


def test_the_hold_out_table_is_that_of_its_fold_scores():
    page = (ROOT / "docs/automil.md").read_text(encoding="utf-8")
    assert "| Dataset | MILBoost | MILES | MInD | AutoMIL |" in page
    scores = pd.read_csv(ROOT / "data/holdout/scores.csv.gz")
    means = 100 * scores.pivot_table(index="dataset", columns="method", values="auc")
    assert len(means) == 5
    for name, row in means[["milboost", "miles", "mind", "auto"]].iterrows():
        (line,) = re.findall(rf"^\| {dataset_info(name).title} \|.*", page, re.MULTILINE)
        shown = [float(number) for number in re.findall(r"([\d.]+) ±", line)]
        assert shown == pytest.approx(row.tolist(), abs=0.051)
