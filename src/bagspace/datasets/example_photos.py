"""The made-up photos of `bagspace example`: trays of sweets, of which some hold a star."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from bagspace.utils.files import atomic_path

_COLOURS = ("#C8553D", "#F2B134", "#588B8B", "#6A4C93", "#7FB069")
_SMOOTHING = 2


def write_photo(
    path: Path, seed: int, *, has_star: bool, size: tuple[int, int] = (640, 480)
) -> None:
    """Draw round sweets, of which one may be a star instead. Its colour and size are as theirs."""
    rng, (width, height) = np.random.default_rng(seed), np.multiply(size, _SMOOTHING)
    image = Image.new("RGB", (width, height), tuple(rng.integers(215, 240, 3).tolist()))
    pen, cell = ImageDraw.Draw(image), np.array([width / 5, height / 4])
    for number, place in enumerate(rng.permutation(20)[:12]):
        centre = (np.array(divmod(place, 4)) + rng.uniform(0.4, 0.6, 2)) * cell
        n_corners = 10 if has_star and number == 0 else 60
        angles = rng.random() + np.linspace(0, 2 * np.pi, n_corners, endpoint=False)
        radii = cell.min() * rng.uniform(0.3, 0.4) * np.ones(n_corners)
        radii[::2] *= 0.45 if n_corners == 10 else 1
        corners = centre + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        pen.polygon(corners.ravel().tolist(), str(rng.choice(_COLOURS)), "#333333", 3)
    with atomic_path(path) as scratch:
        image.reduce(_SMOOTHING).save(scratch, quality=90)


def write_photos(folder: Path, count: int, first: int = 0, **size: tuple[int, int]) -> None:
    """Write every other photo to the subfolder `star`, and the rest to `plain`."""
    for seed in range(first, first + count):
        path = folder / ("star" if seed % 2 else "plain") / f"tray{seed:02}.jpg"
        write_photo(path, seed, has_star=bool(seed % 2), **size)
