import numpy as np

from bagspace import Bags
from bagspace.io import Dataset
from bagspace.io.dataset_file import read_fields, write_dataset


def test_one_long_annotation_does_not_inflate_the_others(tmp_path):
    texts = np.array(["é" * 10_000, *map(str, range(999))], object)
    bags = Bags.from_offsets(np.ones((1000, 1)), [0, 1000], annotations={"text": texts})
    write_dataset(path := tmp_path / "bags.npz", Dataset(bags, None))
    assert read_fields(path)["bags"].annotations["text"].tolist() == texts.tolist()
    assert path.stat().st_size < 200_000
