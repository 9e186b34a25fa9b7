"""`bagspace predict` gives what the release that fitted a model gave.

A folder of `earlier_commands` holds the models that a commit's `bagspace fit` wrote, and the tables
that its `bagspace predict` wrote for new.csv. Never rewrite one. To add a folder, run this file as
a script in an empty one, with that commit's `src` and today's `tests` on PYTHONPATH.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from command_line import succeed
from sklearn.utils.fixes import parse_version

FOLDER = Path(__file__).with_name("earlier_commands")
FEATURES = "--bag slide --features a,b"
FITS = {
    "classes": f"{FEATURES} --label tumour --method mind --covariates age,site",
    "grouped": f"{FEATURES} --label tumour --method minimax --group patient",
    "regression": f"{FEATURES} --label size --method mind --covariates age,site --group patient",
    "survival": f"{FEATURES} --time months --event died --method mean_pool --covariates age,site",
    "labels": f"{FEATURES} --label tumour,died --method mind --covariates age,site",
    "grouped_labels": f"{FEATURES} --label tumour,died --method mind --group patient",
    "sampled": "--bag slide --features a,b,gappy --label tumour --method mind --impute median "
    "--max-instances 3",
    "merged": f"{FEATURES} --label tumour --method mind --merge-by patient",
}


def predict(model, out):
    options = [] if model.stem in ("regression", "survival") else ["--probabilities"]
    succeed("predict", model, model.with_name("new.csv"), "--out", out, *options)


@pytest.mark.parametrize(
    "model", sorted(FOLDER.glob("*/*.skops")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_predict_gives_what_it_gave(model, tmp_path):
    expected = pd.read_csv(model.with_suffix(".csv"))
    if model.stem == "grouped" and parse_version(sklearn.__version__) < parse_version("1.8"):
        # It calibrates on scikit-learn's grouped folds, which were others in these versions.
        expected = expected.filter(regex="^(?!probability)")
    predict(model, tmp_path / "found.csv")
    found = pd.read_csv(tmp_path / "found.csv")
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-5, atol=1e-5)


def cohort(n_patients, seed):
    """Two slides of four cells for each patient."""
    rng, patient = np.random.default_rng(seed), np.arange(8 * n_patients) // 8
    size = rng.normal(size=n_patients)
    facts = {
        "tumour": (size > np.median(size)).astype(int),
        "size": 5 + size,
        "months": 20 * np.exp(rng.normal(-size)),
        "died": (np.arange(n_patients) % 3 > 0).astype(int),
        "age": rng.integers(40, 80, n_patients),
        "site": np.resize(["north", "south"], n_patients),
    }
    cells = rng.normal(size[patient], size=(3, len(patient)))
    return pd.DataFrame(
        {
            "slide": [f"s{seed}-{row // 4}" for row in range(len(patient))],
            "patient": [f"p{seed}-{number}" for number in patient],
            **dict(zip(["a", "b", "gappy"], cells, strict=True)),
            **{name: values[patient] for name, values in facts.items()},
        }
    ).round(2)


def write_files():
    train = cohort(12, 0)
    train.loc[::7, "gappy"] = np.nan
    train.to_csv("train.csv", index=False)
    new = cohort(3, 1).drop(columns=["tumour", "size", "months", "died"])
    new.to_csv("new.csv", index=False)
    for name, options in FITS.items():
        succeed("fit", "train.csv", "--out", f"{name}.skops", *options.split())
        predict(Path(f"{name}.skops"), f"{name}.csv")
    Path("train.csv").unlink()


if __name__ == "__main__":
    write_files()
