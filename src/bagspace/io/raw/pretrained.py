"""Finding and running a pretrained network. Only its settings and weights are read, and no code."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bagspace.io.errors import ReadError, listed
from bagspace.utils.hashing import digest, file_digest
from bagspace.utils.messages import option
from bagspace.utils.validation import import_extra

POOLING = "1_Pooling/config.json"
_WEIGHTS = "model*.safetensors"
# Python files and pickled weights are never downloaded.
_FILES = [
    *(_WEIGHTS, "model*.index.json", "*config.json", "modules.json"),
    *("*token*.json", "vocab.*", "merges.txt", "*.model"),
]
_NAME = re.compile(r"((?:\w[\w.-]*/)?\w[\w.-]*)(?:@([\w./-]+))?", re.ASCII)


@dataclass(frozen=True)
class Pretrained:
    """A model's files on this machine. The other fields are those of an `Embedding`."""

    folder: Path
    name: str
    revision: str | None
    digest: str

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> Self:
        """Find a folder, or else download the model NAME or NAME@REVISION from Hugging Face."""
        for package in ("transformers", "torch"):
            import_extra(package, "embed", "Embedding images or texts")
        if revision is None and (folder := Path(name).expanduser()).is_dir():
            name = str(folder := folder.resolve())
        elif parts := _NAME.fullmatch(name):
            name, folder = parts[1], _download(parts[1], revision or parts[2])
            revision = folder.name
        else:
            raise ReadError(
                f"The encoder {name} is neither a folder nor a model's name on Hugging Face. If "
                "its folder has moved, run `bagspace embed` with " + option("encoder")
            )
        files = sorted(f for f in folder.iterdir() if any(fnmatch(f.name, p) for p in _FILES))
        if not any(fnmatch(file.name, _WEIGHTS) for file in files):
            raise ReadError(
                f"The encoder {name} has no model.safetensors. Other weights are not loaded, since "
                "a pickle can run code. To write this file, use `save_pretrained` of transformers"
            )
        files += folder.glob(POOLING)
        return cls(folder, name, revision, digest([(f.name, file_digest(f)) for f in files]))

    def settings(self, file: str) -> Any:
        """The content of one of the model's JSON files. It is empty if there is no such file."""
        path = self.folder / file
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def load(self, loader: str, **options: Any) -> Any:
        """Call `from_pretrained` of one of transformers' classes."""
        import transformers

        try:
            with _quietly():
                return getattr(transformers, loader).from_pretrained(
                    self.folder, trust_remote_code=False, local_files_only=True, **options
                )
        except Exception as error:  # Each architecture fails in a way of its own.
            if "trust_remote_code" in (cause := " ".join(str(error).split())):
                raise self.unusable("it needs code of its own, which is never run") from None
            raise self.unusable(cause[:200]) from error

    def network(self, takes: str, device: str) -> Any:
        """The part of the model whose input is `takes`: "pixel_values" or "input_ids"."""
        model, report = self.load(
            "AutoModel", use_safetensors=True, dtype="float32", output_loading_info=True
        )
        # transformers fills in missing weights at random. Those of the pooler are not used.
        if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
            raise self.unusable(f"it lacks the weights {listed(missing, 3)}")
        model = getattr(model, "text_model" if takes == "input_ids" else "vision_model", model)
        model = model.get_encoder() if hasattr(model, "decoder") else model
        if getattr(model, "main_input_name", None) != takes:
            raise self.unusable(
                f"it is not a model of {'text' if takes == 'input_ids' else 'images'}"
            )
        return model.eval().to(device)

    def unusable(self, cause: str) -> ReadError:
        return ReadError(f"The encoder {self.name} cannot be used: {cause}")


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        with _quietly():
            return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except Exception as error:  # The hub's client raises those of its HTTP library too.
        raise ReadError(
            f"The encoder {name} is not a folder, and could not be downloaded from Hugging Face "
            f"({type(error).__name__}). Check its name and your connection, or download it "
            "elsewhere and give its folder as " + option("encoder")
        ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide transformers' progress bars, and its warnings about weights that go unused."""
    from transformers.utils import logging

    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()


def in_batches(run: Callable[[list[Any]], Any], inputs: Sequence[Any], size: int) -> NDArray[Any]:
    """Apply `run` to batches of exactly this size, filling the last one with repeats.

    Rounding depends on the shape of a batch. With a fixed shape, an object gets the same features
    whichever others are embedded with it, so that copies and training bags are still recognised.
    """
    import torch

    full = [*inputs, *[inputs[-1]] * (-len(inputs) % size)]
    with torch.inference_mode():
        outputs = [run(full[i : i + size]).cpu().numpy() for i in range(0, len(full), size)]
    return np.concatenate(outputs)[: len(inputs)]
