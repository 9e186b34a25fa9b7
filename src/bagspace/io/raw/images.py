"""Images: an image and its regions, or a subfolder and its images."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.io.errors import ReadError, reading
from bagspace.io.raw.objects import Encoded, RawObject
from bagspace.io.raw.pretrained import Pretrained, in_batches
from bagspace.io.raw.record import IMAGE, IMAGE_DIGEST, REGION_SIDES
from bagspace.io.slide_files import read_image
from bagspace.utils.hashing import file_digest

DEFAULT = "facebook/dinov2-small"
SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp")
SLIDE_SUFFIXES = (".svs", ".ndpi", ".mrxs", ".scn", ".vms", ".vmu", ".bif", ".svslide", ".isyntax")
FOR_SLIDES = (
    "Whole-slide images must first be cut into tiles and embedded by another tool, such as "
    "TRIDENT. bagspace then reads that tool's folder of .h5 files"
)
_GRID = 8
_BATCH_ON_CPU, _BATCH_ON_GPU = 4, 32


def check(item: RawObject) -> None:
    """Raise a `ReadError` for most damaged files, without the cost of decoding the whole image."""
    from PIL import Image

    path = item.content
    with reading(path, "an image"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            image = Image.open(path)
        except Image.DecompressionBombError:
            raise ReadError(f"{path} has too many pixels for one image. {FOR_SLIDES}") from None
        with image:
            # The further frames of a camera's JPEG file are previews.
            if image.format in ("JPEG", "MPO"):
                image.draft(None, (1, 1))
                image.load()
            elif (n_frames := getattr(image, "n_frames", 1)) > 1:
                raise ReadError(
                    f"{path} holds {n_frames} frames or levels. Save each frame as a file of its "
                    f"own. {FOR_SLIDES}"
                )
            else:
                image.verify()


def digest_of(path: Path) -> str:
    return file_digest(path)[:16]


class ImageEncoder:
    """Scales the whole image to the encoder's square, so that no part of it is cropped away."""

    def __init__(self, model: Pretrained, device: str, *, by_region: bool) -> None:
        self._network = model.network("pixel_values", device)
        if getattr(self._network.config, "mask_ratio", 0):
            raise model.unusable("it hides a random part of each image")
        self._processor = processor = model.load("AutoImageProcessor", backend="pil")
        size = (processor.do_center_crop and processor.crop_size) or processor.size
        self._side = size.get("height") or size.get("shortest_edge")
        self._device, self._by_region = device, by_region
        self._batch = _BATCH_ON_CPU if device == "cpu" else _BATCH_ON_GPU

    def encode(self, objects: Iterable[RawObject]) -> Iterator[Encoded | ValueError]:
        stream = iter(objects)
        while batch := list(islice(stream, self._batch)):
            read = [self._read(item) for item in batch]
            squares = [each[0] for each in read if not isinstance(each, ValueError)]
            outputs = iter(in_batches(self._run, squares, self._batch) if squares else ())
            for item, each in zip(batch, read, strict=True):
                is_fault = isinstance(each, ValueError)
                yield each if is_fault else self._instances(item, next(outputs), each[1])

    def _read(self, item: RawObject) -> Any:
        """The image as a square and its own size, or the error that reading it raised."""
        try:
            with warnings.catch_warnings(action="ignore"):
                image = read_image(item.content)
        except ReadError as error:
            return error
        return image.resize((self._side, self._side), self._processor.resample), image.size

    def _run(self, squares: list[Any]) -> Any:
        """For each image, a grid of its patches' features, or one vector for all of it."""
        keep = {"do_resize": False, "do_center_crop": False, "return_tensors": "pt"}
        pixels = self._processor(squares, **keep)["pixel_values"].to(self._device)
        states = self._network(pixel_values=pixels).last_hidden_state
        if states.ndim == 4:  # A convolutional network gives a map for each feature.
            states = states.flatten(2).transpose(1, 2)
        # A transformer's class token, and any registers, come before the patches.
        side = isqrt(states.shape[1])
        if self._by_region:
            return states[:, -(side**2) :].unflatten(1, (side, side))
        return states[:, 0] if states.shape[1] > side**2 else states.mean(1)

    def _instances(self, item: RawObject, output: NDArray[Any], size: tuple[int, int]) -> Encoded:
        features, coords = regions(output, size) if self._by_region else (output[None], None)
        notes = {IMAGE: item.name, IMAGE_DIGEST: digest_of(item.content)}
        if self._by_region:
            sides = (str(side / isqrt(len(features))) for side in size)
            notes.update(zip(REGION_SIDES, sides, strict=True))
        ids = None if self._by_region else [Path(item.name).name]
        return Encoded(features, {k: [v] * len(features) for k, v in notes.items()}, ids, coords)


def regions(patches: NDArray[Any], size: tuple[int, int]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Average a square of patches over at most 8 × 8 equal regions, which are listed row by row.

    A patch counts by its area within a region. Also return each region's top left corner, in the
    pixels of an image of this width and height.
    """
    side, grid = len(patches), min(_GRID, len(patches))
    shares = np.eye(side, dtype=np.float32).repeat(grid, axis=0).reshape(grid, side, side).mean(1)
    features = shares @ np.tensordot(shares, patches, 1)
    rows, columns = np.divmod(np.arange(grid**2), grid)
    return features.reshape(grid**2, -1), np.c_[columns, rows] * size / grid
