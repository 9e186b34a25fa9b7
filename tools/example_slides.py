"""Made-up slides in the files that TRIDENT writes, and the heat map that the manual shows."""

import argparse
import tempfile
from pathlib import Path

import h5py
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from bagspace.cli import main

_TILE, _PIXELS_PER_TILE, _N_FEATURES = 512, 12, 16
_GLASS, _STROMA, _NUCLEI = np.array([[244, 243, 245], [232, 160, 196], [88, 48, 140]])


def write_slide(
    folder: Path, name: str, seed: int, *, has_tumour: bool, grid: tuple[int, int] = (80, 60)
) -> None:
    """Write features/NAME.h5 and thumbnails/NAME.jpg as TRIDENT does, for a `grid` of tiles."""
    rng, (columns, rows) = np.random.default_rng(seed), grid
    y, x = np.mgrid[: rows * _PIXELS_PER_TILE, : columns * _PIXELS_PER_TILE]
    y, x = y / y.max(), x / x.max()

    def texture(cells: int) -> np.ndarray:
        coarse = Image.fromarray(rng.normal(size=(cells, cells)).astype(np.float32))
        return np.asarray(coarse.resize(x.shape[::-1], Image.Resampling.BICUBIC))

    def blob(left: float, top: float, radius: float) -> np.ndarray:
        return np.hypot(x - left, y - top) < radius * (1 + 0.1 * texture(9) + 0.03 * texture(40))

    tissue = blob(0.44, 0.52, 0.38) | blob(0.88, 0.2, 0.08)
    tumour = (blob(0.56, 0.38, 0.11) | blob(0.3, 0.68, 0.04)) & tissue & has_tumour
    speckle = gaussian_filter(rng.normal(size=x.shape), 0.8)
    dense = (0.13 + 0.06 * texture(45) + 0.5 * tumour + 0.3 * speckle).clip(0, 1)[..., None]
    pixels = np.where(tissue[..., None], _STROMA + dense * (_NUCLEI - _STROMA), _GLASS)

    def per_tile(mask: np.ndarray) -> np.ndarray:
        return mask.reshape(rows, _PIXELS_PER_TILE, columns, -1).mean(axis=(1, 3))

    is_tile = per_tile(tissue) > 0.5
    features = rng.normal(size=(is_tile.sum(), _N_FEATURES))
    features[:, :4] += 3 * per_tile(tumour)[is_tile, None]
    for part in ("features", "thumbnails"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(folder / f"thumbnails/{name}.jpg", quality=90)
    with h5py.File(folder / f"features/{name}.h5", "w") as file:
        file["features"] = features.astype(np.float32)
        file["coords"] = _TILE * np.argwhere(is_tile)[:, ::-1]
        file["coords"].attrs.update(
            patch_size=_TILE // 2,
            patch_size_level0=_TILE,
            level0_width=columns * _TILE,
            level0_height=rows * _TILE,
        )


def write_cohort(folder: Path) -> None:
    """Write 12 small slides to train/, with their labels, and one with a tumour to new/."""
    labels = ["slide,label"]
    for number in range(12):
        name, has_tumour = f"slide_{number}", bool(number % 2)
        write_slide(folder / "train", name, number, has_tumour=has_tumour, grid=(20, 15))
        labels.append(f"{name},{'tumour' if has_tumour else 'normal'}")
    (folder / "train/features/labels.csv").write_text("\n".join(labels) + "\n")
    write_slide(folder / "new", "slide_12", 12, has_tumour=True)


def draw_example(path: Path) -> None:
    """Fit a model to the made-up cohort, and save the heat map of its new slide."""
    with tempfile.TemporaryDirectory() as scratch:
        write_cohort(folder := Path(scratch))
        model, new, why = folder / "model.skops", folder / "new", folder / "why"
        for command in (
            [
                "fit",
                folder / "train/features",
                "--positive=tumour",
                "--method=mind",
                "--out",
                model,
            ],
            ["explain", model, new / "features", "--images", new / "thumbnails", "--out", why],
        ):
            if status := main([str(part) for part in command]):
                raise SystemExit(status)
        with Image.open(why / "heat_maps/slide_12.png") as picture:
            picture.convert("RGB").reduce(2).save(path, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="such as docs/figures/heat_map.png")
    draw_example(parser.parse_args().picture)
