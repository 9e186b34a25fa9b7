"""The steps of the pass over large bags: drawing all folds' landmarks, and sketching a batch."""

from collections.abc import Iterator
from pathlib import Path

from bagspace.bags import Bags
from bagspace.bags.gaps import filled_from
from bagspace.bags.splits import Split
from bagspace.distances import DistanceStore
from bagspace.distances.landmarks import Landmarks, Selection, Sketches
from bagspace.distances.sketch_store import SketchStore
from bagspace.evaluation.fold_landmarks import fold_selection
from bagspace.evaluation.records import Parts
from bagspace.evaluation.splits import SplitFile
from bagspace.io.dataset import Dataset
from bagspace.study.jobs import SketchJob
from bagspace.study.steps.folds import repeat_parts
from bagspace.utils.files import PathLike, write_json


def draw_landmarks(
    store: DistanceStore, job: SketchJob, bags: PathLike, splits: PathLike, pointer: PathLike
) -> None:
    """Store the landmarks of every fold, and write their digests."""
    whole, digests = Dataset.load(bags).bags, []
    for folds in _sharing_bags(whole, range(len(job.folds))):
        selections = _Folds(store, job, whole, splits, folds).selections()
        digests += [Landmarks.joined(selection).digest for selection in selections]
    write_json(pointer, {"version": 1, "landmarks": digests, "approximate": True})


def sketch_bags(
    store: DistanceStore,
    job: SketchJob,
    bags: PathLike,
    splits: PathLike,
    pointer: PathLike,
    *,
    batch: tuple[int, int] = (0, 1),
    threads: int = 1,
) -> None:
    """Sketch batch i of n of the bags against every fold's landmarks, and list the stored files.

    If each fold fills gaps in its own way, a batch has all the bags of some folds instead.
    """
    whole, wanted = Dataset.load(bags).bags, range(len(job.folds))
    if _has_gaps(whole):
        wanted, batch = wanted[batch[0] :: batch[1]], (0, 1)
    files: list[Path] = []
    for folds in _sharing_bags(whole, wanted):
        own = _Folds(store, job, whole, splits, folds)
        # The best method is examined on the test bags of the first repeat.
        explained = [() if repeat else {*test.tolist()} for repeat, (_, test), *_ in own.folds]
        files += own.store.build_batch([*own.selections()], explained, batch, threads)
    write_json(pointer, {"version": 1, "files": [f.name for f in files], "approximate": True})


def first_sketches(store: DistanceStore, job: SketchJob, whole: Bags, splits: PathLike) -> Sketches:
    """The sketches of all the bags against the landmarks of the job's first fold."""
    first = _Folds(store, job, whole, splits, [0])
    return first.store.sketches(Landmarks.joined(next(first.selections())))


def _has_gaps(bags: Bags) -> bool:
    return bags.gaps is not None and bool(bags.gaps.cells.nnz)


def _sharing_bags(whole: Bags, indices: range) -> list[list[int]]:
    """Group these folds by the values that they see, which differ if each fills gaps itself."""
    return [[index] for index in indices] if _has_gaps(whole) else [[*indices]]


class _Folds:
    """Some of a job's folds that see the same values, and the store of those values' sketches."""

    def __init__(
        self, store: DistanceStore, job: SketchJob, whole: Bags, splits: PathLike, wanted: list[int]
    ) -> None:
        file, self._spec = SplitFile(splits), job.spec
        self.folds: list[tuple[int, Split, Parts, int]] = []
        parts: dict[int, list[Parts]] = {}
        for repeat, fold in (job.folds[index] for index in wanted):
            if repeat not in parts:
                parts[repeat] = repeat_parts(file, repeat, job.seed_of(repeat, 0))
            split, seed = file.fold(repeat, fold), job.seed_of(repeat, fold)
            self.folds.append((repeat, split, parts[repeat][fold], seed))
        self._bags = filled_from(whole, self.folds[0][1][0])
        self.store = SketchStore(store.path, self._bags.whole, store.device)

    def selections(self) -> Iterator[Selection]:
        """Each fold's landmarks. Folds that share a part get the very same object for it."""
        drawn: dict[tuple[bytes, int, bool, int], Landmarks] = {}

        def draw(bags: Bags, count: int, *, standardize: bool, seed: int) -> Landmarks:
            if (key := (bags.positions.tobytes(), count, standardize, seed)) not in drawn:
                drawn[key] = self.store.landmarks(bags, count, standardize=standardize, seed=seed)
            return drawn[key]

        for _, (train, _), parts, seed in self.folds:
            yield fold_selection(draw, self._bags[train], parts, self._spec, seed)
