"""`bagspace embed` beside a plain batched loop over the same encoder. Both load it each time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bagspace.datasets.example_photos import write_photos
from bagspace.io.options import ReadOptions
from bagspace.io.raw import images, texts
from bagspace.io.raw.write import embed_into
from benchmarks.harness import Race

_PHOTOS, _DOCUMENTS, _BATCH = 64, 64, 32
_WORDS = ("the", "bag", "of", "cells", "may", "hold", "one", "rare", "thing", "that", "marks", "it")


def _photos(thin: int, folder: Path) -> None:
    write_photos(folder, max(2, _PHOTOS // thin))


def _documents(thin: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    for number in range(max(2, _DOCUMENTS // thin)):
        parts = (" ".join(rng.choice(_WORDS, length)) for length in rng.integers(20, 120, 6))
        (folder / f"{number}.txt").write_text("\n\n".join(parts))


def _ours(folder: Path) -> None:
    with TemporaryDirectory() as out:
        embed_into(folder, Path(out), ReadOptions())


def _loop_over_photos(folder: Path) -> Any:
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    files, found = sorted(folder.glob("*/*.jpg")), []
    processor = AutoImageProcessor.from_pretrained(images.DEFAULT)
    model = AutoModel.from_pretrained(images.DEFAULT)
    with torch.inference_mode():
        for start in range(0, len(files), _BATCH):
            batch = [Image.open(file).convert("RGB") for file in files[start : start + _BATCH]]
            found.append(model(**processor(batch, return_tensors="pt")).last_hidden_state.mean(1))
    return found


def _loop_over_paragraphs(folder: Path) -> Any:
    """The paragraphs are sorted by length, as sentence-transformers sorts them, to save padding."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(texts.DEFAULT)
    model, found = AutoModel.from_pretrained(texts.DEFAULT), []
    parts = sorted((p for f in folder.iterdir() for p in f.read_text().split("\n\n")), key=len)
    with torch.inference_mode():
        for start in range(0, len(parts), _BATCH):
            batch = tokenizer(parts[start : start + _BATCH], padding=True, return_tensors="pt")
            states, mask = model(**batch).last_hidden_state, batch["attention_mask"][..., None]
            found.append((states * mask).sum(1) / mask.sum(1))
    return found


def _side(write: Callable[[int, Path], None], work: Callable[[Path], Any], thin: int) -> Any:
    """A first run on two objects downloads the encoder and imports its code."""
    few, folder = TemporaryDirectory(), TemporaryDirectory()
    write(_PHOTOS, Path(few.name))
    work(Path(few.name))
    write(thin, Path(folder.name))

    def timed() -> None:
        work(Path(folder.name))

    return timed


CASES = [
    Race(
        name=name,
        work=f"`embed`, {work}",
        ours=partial(_side, write, _ours),
        peer=partial(_side, write, loop),
        peer_name=f"a loop in batches of {_BATCH}",
        speedup=1 / 1.2,
        tolerance=None,
        on_request=True,
    )
    for name, work, write, loop in (
        ("embed-images", f"{_PHOTOS} photos of 640 × 480", _photos, _loop_over_photos),
        ("embed-texts", f"{_DOCUMENTS} texts of 6 paragraphs", _documents, _loop_over_paragraphs),
    )
]
