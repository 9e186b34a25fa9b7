"""The sketches of all of a dataset's bags, kept for every method that draws the same landmarks."""

from pathlib import Path

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._work import Progress
from bagspace.distances.catalog import values_hash
from bagspace.distances.landmarks import Landmarks
from bagspace.distances.sketches import Sketches
from bagspace.distances.store import arrays
from bagspace.distances.store.keys import library_versions
from bagspace.utils.hashing import digest


def stored_sketches(
    folder: Path, whole: Bags, landmarks: Landmarks, progress: Progress | None = None
) -> tuple[Path, Sketches]:
    key = {"bags": whole.fingerprint, "landmarks": landmarks.digest, "code": values_hash(None)}
    key |= library_versions()
    path = folder.absolute() / f"sketches-{digest(key)}.npy"
    with arrays.lock(path):
        if found := arrays.load(path):
            shares, reach = found[0]
            return path, Sketches(whole.ids, shares, reach, landmarks.unit)
        made = landmarks.sketch(whole, progress)
        record = {**key, "approximate": True, "helpers": {}, "homes": []}
        arrays.save(path, np.stack([made.shares, made.reach]), record)
    return path, made
