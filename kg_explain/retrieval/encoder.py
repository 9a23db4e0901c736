"""A sentence-transformers model, loaded on first use, with a cache of its embeddings."""

import logging
import threading
import warnings
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_store.errors import InputError
from kg_explain.settings import DEFAULT_ENCODER

Vectors = NDArray[np.float32]

CACHED_TEXTS = 20_000
_CHATTY_LIBRARIES = ("huggingface_hub", "sentence_transformers", "transformers")


class Encoder:
    """Turns text into unit vectors. Without a given prefix, the model's own prompt is used."""

    def __init__(
        self,
        name: str = DEFAULT_ENCODER,
        query_prefix: str = "",
        passage_prefix: str = "",
        device: str | None = None,
    ) -> None:
        self.name = name
        self._query_prefix = query_prefix
        self._passage_prefix = passage_prefix
        self.lock = threading.RLock()
        """Held while the model runs: its tokenizer cannot serve two threads at once."""
        self._device = device
        self._model: Any = None
        self._cache: OrderedDict[str, Vectors] = OrderedDict()

    @property
    def model(self) -> Any:
        """The `SentenceTransformer`."""
        with self.lock:
            if self._model is None:
                self._model = _load(self.name, self._device)
            return self._model

    @property
    def query_prefix(self) -> str:
        """What is read before a question."""
        return self._query_prefix or self._own_prompt("query")

    @property
    def passage_prefix(self) -> str:
        """What is read before a piece of evidence."""
        return self._passage_prefix or self._own_prompt("document", "passage", "corpus")

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each question."""
        return self._embed([self.query_prefix + text for text in texts])

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each piece of evidence."""
        return self._embed([self.passage_prefix + text for text in texts])

    def _own_prompt(self, *names: str) -> str:
        prompts = map(self.model.prompts.get, (*names, self.model.default_prompt_name))
        return next(filter(None, prompts), "")

    def _embed(self, texts: list[str]) -> Vectors:
        if not texts:
            return np.zeros((0, self._embed([""]).shape[1]), dtype=np.float32)
        with self.lock:
            missing = [text for text in dict.fromkeys(texts) if text not in self._cache]
            if missing:
                self._cache.update(zip(missing, self._encode(missing), strict=True))
            rows = np.stack([self._cache[text] for text in texts])
            for text in texts:
                self._cache.move_to_end(text)
            while len(self._cache) > CACHED_TEXTS:
                self._cache.popitem(last=False)
        return rows

    def _encode(self, texts: list[str]) -> list[Vectors]:
        rows = self.model.encode(
            [encodable(text) for text in texts],
            prompt="",  # It is in the text already, where attribution reads it too.
            batch_size=16,
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        return [row.astype(np.float32) for row in rows]


def encodable(text: str) -> str:
    """The text with "?" for each lone surrogate, which tokenizers refuse."""
    return text.encode(errors="replace").decode()


def _load(name: str, device: str | None) -> Any:
    if not name.strip():
        raise InputError(f"The encoder's name is empty. Try {DEFAULT_ENCODER}.")
    with _quietly():
        from sentence_transformers import SentenceTransformer

        try:
            try:
                model = SentenceTransformer(name, device="cpu", local_files_only=True)
            except Exception:  # A missing or partial download fails in many ways.
                model = SentenceTransformer(name, device="cpu")
        except Exception as error:
            raise InputError(
                f"Cannot load the encoder {name!r} ({_first_sentence(error)}). Check the name and "
                "the network, or give a folder that holds a sentence-transformers model."
            ) from error
        try:
            model.to(device or _best_device())
        except (AssertionError, ImportError, RuntimeError) as error:
            raise InputError(
                f"Cannot run the encoder on {device!r} ({_first_sentence(error)}). Try cpu."
            ) from error
        from kg_explain.retrieval.products import use_fastest_products

        use_fastest_products(model.float().eval().requires_grad_(False))
    return model


def _best_device() -> str:
    from sentence_transformers.util import get_device_name

    return str(get_device_name())


def _first_sentence(error: Exception) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0].split(". ")[0].rstrip(".")[:160]


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from transformers.utils import logging as transformers_logging

        had_bars = transformers_logging.is_progress_bar_enabled()
        transformers_logging.disable_progress_bar()
        levels = {log: log.level for log in map(logging.getLogger, _CHATTY_LIBRARIES)}
        for log in levels:
            log.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            for log, level in levels.items():
                log.setLevel(level)
            if had_bars:
                transformers_logging.enable_progress_bar()
