"""A fold's landmarks in a study, which the pass over the bags and each fit must agree on."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.scaling import are_alike
from bagspace.distances import DistanceStore
from bagspace.distances.landmarks import Landmarks, Selection
from bagspace.distances.sketch_store import SketchStore
from bagspace.evaluation.records import Fold, Parts, SketchSpec
from bagspace.utils.files import PathLike


def fold_selection(
    draw: Callable[..., Landmarks], training: Bags, parts: Parts, spec: SketchSpec, seed: int
) -> Selection:
    """Choose a fold's landmarks.

    It takes those of its parts (see `landmark_draw`), unless the features need z-scoring.
    All the `training` bags decide whether they need it, as they do in a fit outside a study.
    `draw` takes the arguments of `Landmarks.draw`, and `seed` is the fold's.
    """
    from bagspace.distances.landmark_draw import select

    if not spec.standardize or are_alike(training):
        of_part = partial(draw, standardize=False, seed=parts.seed)
        if shared := select(training, parts.of_bags, spec.landmarks, parts.fewest_bags, of_part):
            return shared
    own = draw(training, spec.landmarks, standardize=spec.standardize, seed=seed)
    return [(own, len(own))]


class FoldStore(DistanceStore):
    """A store in which a fit to one fold's training bags gets the landmarks of the study's pass."""

    def __init__(self, path: PathLike, fold: Fold) -> None:
        super().__init__(path)
        self._fold = fold

    def landmarks(self, bags: Bags, count: int, *, standardize: bool, seed: int) -> Landmarks:
        fold = self._fold
        if not (fold.parts and seed == fold.seed and np.array_equal(bags.positions, fold.train)):
            return super().landmarks(bags, count, standardize=standardize, seed=seed)
        draw, spec = SketchStore(self.path, bags.whole).landmarks, SketchSpec(count, standardize)
        return Landmarks.joined(fold_selection(draw, bags, fold.parts, spec, seed))
