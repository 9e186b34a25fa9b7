"""Texts: a document and its paragraphs, or an id and the paragraphs of its rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.io.delimited import read_lines
from bagspace.io.errors import ReadError
from bagspace.io.options import ReadOptions
from bagspace.io.raw.objects import Encoded, RawObject
from bagspace.io.raw.pretrained import POOLING, Pretrained, in_batches
from bagspace.io.raw.record import TEXT
from bagspace.utils.messages import option

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst")
_BLANK_LINE = re.compile(r"\n\s*\n")
_LINE_AFTER_A_SENTENCE = re.compile(r"(?<=[.!?。！？\"”])[^\S\n]*\n")
# Where a long paragraph is divided: after a sentence if possible, and else between words.
_CUTS = re.compile(r"[.!?]\s|[。！？]"), re.compile(r"\s")
# A text is padded to a multiple of this many tokens, and shares a batch with others as long.
_STEP = 8
_TOKENS_ON_CPU, _TOKENS_ON_GPU = 256, 8192
_CHARACTERS_AT_A_TIME = 2**17
# No instance has more tokens, whatever a model allows, since attention would fill the memory.
_LONGEST = 2048
_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls"}


def paragraphs(text: str) -> list[str]:
    """Divide at blank lines or, if there are none, at the lines that end a sentence.

    Examples
    --------
    >>> paragraphs("A title\\n\\nOne line,\\nand another.")
    ['A title', 'One line, and another.']
    """
    text = re.sub(r"\r\n?", "\n", text).strip()
    gap = _BLANK_LINE if _BLANK_LINE.search(text) else _LINE_AFTER_A_SENTENCE
    return [joined for part in gap.split(text) if (joined := " ".join(part.split()))]


def pieces(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve a text until every piece fits. Nothing but the space at a cut is lost."""
    if len(text) < 2 or fits(text):
        return [text]
    middle, quarter = len(text) // 2, max(1, len(text) // 4)
    found = ([m.end() for m in cut.finditer(text, quarter, len(text) - quarter)] for cut in _CUTS)
    at = min(next(filter(None, found), [middle]), key=lambda place: abs(place - middle))
    return pieces(text[:at].rstrip(), fits) + pieces(text[at:].lstrip(), fits)


def read_paragraphs(item: RawObject, options: ReadOptions) -> list[str]:
    if isinstance(text := item.content, Path):
        text = "\n".join(read_lines(text, own := ReadOptions(encoding=options.encoding)))
        if own.notices:  # One note for all the files.
            options.notice(
                "Some texts are not UTF-8, and were read as Windows-1252 or Mac Roman. If that is "
                "wrong, give " + option("encoding")
            )
    if not (found := paragraphs(text)):
        raise ReadError(f"{item.place} has no text")
    return found


class TextEncoder:
    """Makes a vector of each paragraph from those of its tokens.

    It takes their mean, or the first token if the settings of sentence-transformers say so.
    """

    def __init__(self, model: Pretrained, device: str, options: ReadOptions) -> None:
        self._network = model.network("input_ids", device)
        self._tokenizer = model.load("AutoTokenizer")
        self._device, self._options = device, options
        self._limit = min(
            model.settings("sentence_bert_config.json").get("max_seq_length") or _LONGEST,
            getattr(self._network.config, "max_position_embeddings", _LONGEST),
            self._tokenizer.model_max_length,
            _LONGEST,
        )
        steps = {step["type"].rpartition(".")[2] for step in model.settings("modules.json")}
        if others := steps - {"Transformer", "Pooling", "Normalize"}:
            raise model.unusable(f"it has a {min(others)} layer of sentence-transformers")
        self._is_normalised = "Normalize" in steps
        stated = model.settings(POOLING)
        modes = [k.removeprefix("pooling_mode_") for k in stated if stated[k] is True]
        modes = [_POOLINGS.get(mode, mode) for mode in modes if mode != "include_prompt"]
        self._pooling = "+".join(modes) or stated.get("pooling_mode", "mean")
        if self._pooling not in _POOLINGS.values():
            raise model.unusable(f"it pools its tokens by {self._pooling}, not by mean or cls")

    def encode(self, objects: Iterable[RawObject]) -> Iterator[Encoded | ValueError]:
        waiting, size = [], 0
        for item in objects:
            waiting.append(read_paragraphs(item, self._options))
            if (size := size + sum(map(len, waiting[-1]))) >= _CHARACTERS_AT_A_TIME:
                yield from self._documents(waiting)
                waiting, size = [], 0
        yield from self._documents(waiting) if waiting else ()

    def _documents(self, documents: list[list[str]]) -> Iterator[Encoded]:
        texts = list(dict.fromkeys(text for document in documents for text in document))
        tokens = dict(zip(texts, self._tokens(texts), strict=True))
        split = {
            text: pieces(text, self._fits) for text in texts if len(tokens[text]) > self._limit
        }
        for text, some in split.items():
            del tokens[text]
            tokens.update(zip(some, self._tokens(some), strict=True))
        vectors = self._vectors(tokens)
        for document in documents:
            instances = [piece for text in document for piece in split.get(text, [text])]
            yield Encoded(np.array([vectors[piece] for piece in instances]), {TEXT: instances})

    def _tokens(self, texts: list[str]) -> Any:
        return self._tokenizer(texts, truncation=False, verbose=False)["input_ids"]

    def _fits(self, text: str) -> bool:
        return len(self._tokens([text])[0]) <= self._limit

    def _vectors(self, tokens: dict[str, list[int]]) -> dict[str, Any]:
        by_length: dict[int, list[str]] = {}
        for text, own in tokens.items():
            by_length.setdefault(self._padded_length(own), []).append(text)
        room = _TOKENS_ON_CPU if self._device == "cpu" else _TOKENS_ON_GPU
        vectors: dict[str, Any] = {}
        for length, texts in by_length.items():
            found = in_batches(self._run, [tokens[text] for text in texts], max(1, room // length))
            vectors.update(zip(texts, found, strict=True))
        return vectors

    def _padded_length(self, tokens: list[int]) -> int:
        return min(len(tokens) + -len(tokens) % _STEP, self._limit)

    def _run(self, batch: list[list[int]]) -> Any:
        import torch

        length = self._padded_length(batch[0])
        pad = [self._tokenizer.pad_token_id or 0]
        ids = torch.tensor([own + pad * (length - len(own)) for own in batch], device=self._device)
        sizes = torch.tensor([[len(own)] for own in batch], device=self._device)
        mask = torch.arange(length, device=self._device) < sizes
        states = self._network(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        is_first = self._pooling == "cls"
        pooled = states[:, 0] if is_first else (states * mask[..., None]).sum(1) / sizes
        return torch.nn.functional.normalize(pooled) if self._is_normalised else pooled
