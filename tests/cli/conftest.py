import pytest
from command_line import read_rows, succeed


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    """Each test starts in a folder that holds the files of `bagspace example`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BAGSPACE_DEBUG", raising=False)
    monkeypatch.delenv("BAGSPACE_CACHE", raising=False)
    succeed("example", ".")


@pytest.fixture
def rows(example):
    return read_rows("bags.csv")


@pytest.fixture
def named_rows(rows):
    """The labels sort so that the class with the concept comes first."""
    return [row | {"label": "active" if row["label"] == "1" else "inactive"} for row in rows]


@pytest.fixture
def three_class_rows(rows):
    """The third class is the inactive molecules whose number divides by four, moved aside."""
    for row in rows:
        if int(row["bag"][3:]) % 4 == 0:
            row |= {"label": "2", "polarity": float(row["polarity"]) + 9}
    return rows


@pytest.fixture
def model(example):
    succeed("fit", "bags.csv", "--out", "model.skops", "--method", "mind")
    return "model.skops"
