"""A sentence-transformers model, loaded only when the caches lack an embedding."""

import logging
import threading
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from graph_store.errors import InputError
from graph_store.memory import collector_paused
from kg_explain.generators.cache import CallCache, call_key
from kg_explain.runtime.checkpoint import revision_on_disk
from kg_explain.runtime.kept import LastUsed
from kg_explain.settings import DEFAULT_ENCODER

Vectors = NDArray[np.float32]

Result = TypeVar("Result")

CACHED_TEXTS = 20_000
_CHATTY_LIBRARIES = ("huggingface_hub", "sentence_transformers", "transformers")


class _Loaded(NamedTuple):
    model: Any
    lock: "threading.RLock"
    revision: str | None


_last: LastUsed[_Loaded] = LastUsed()


class Encoder:
    """Turns text into unit vectors. Without a given prefix, the model's own prompt is used."""

    def __init__(
        self,
        name: str = DEFAULT_ENCODER,
        query_prefix: str = "",
        passage_prefix: str = "",
        device: str | None = None,
        disk: CallCache | None = None,
    ) -> None:
        self.name = name
        self._query_prefix = query_prefix
        self._passage_prefix = passage_prefix
        self._device = device
        self._disk = disk
        self._embedding = threading.Lock()
        self._cache: OrderedDict[str, Vectors] = OrderedDict()

    @property
    def model(self) -> Any:
        """The `SentenceTransformer`."""
        return self._loaded.model

    @property
    def lock(self) -> "threading.RLock":
        """Held while the model runs: its tokenizer cannot serve two threads at once."""
        return self._loaded.lock

    @cached_property
    def revision(self) -> str | None:
        """What changes with the model's files. None where it cannot be told."""
        return revision_on_disk(self._hub_name) or self._loaded.revision

    @cached_property
    def query_prefix(self) -> str:
        """What is read before a question."""
        return self._query_prefix or self._own_prompt("query")

    @cached_property
    def passage_prefix(self) -> str:
        """What is read before a piece of evidence."""
        return self._passage_prefix or self._own_prompt("document", "passage", "corpus")

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each question."""
        return self._embed([self.query_prefix + text for text in texts])

    def embed_passages(self, texts: Sequence[str], *, store: bool = True) -> Vectors:
        """One row of length 1 for each piece of evidence. `store` uses the cache on disk."""
        return self._embed([self.passage_prefix + text for text in texts], store)

    def load(self) -> None:
        """Load the model now, so that a wrong name fails before any work."""
        self._encode([""])

    def recall(self, request: object, kind: type[Result], compute: Callable[[], Result]) -> Result:
        """Something that this model alone decides, from the cache on disk if it is there."""
        if self._disk is None or self.revision is None:
            return compute()
        return self._disk.recall(self._key(request), kind, compute)

    @cached_property
    def _loaded(self) -> _Loaded:
        def load() -> _Loaded:
            with collector_paused():
                model = _load(self.name, self._device)
            return _Loaded(model, threading.RLock(), revision_on_disk(self._hub_name))

        return _last.get(
            (self.name, self._device),
            load,
            lambda held: held.revision == revision_on_disk(self._hub_name),
        )

    @property
    def _hub_name(self) -> str:
        """The library reads a name without an owner as one of its own."""
        is_bare = "/" not in self.name and revision_on_disk(self.name) is None
        return f"sentence-transformers/{self.name}" if is_bare else self.name

    def _key(self, request: object) -> str:
        return call_key({"encoder": self.name, "revision": self.revision}, request)

    def _own_prompt(self, *names: str) -> str:
        def look_up() -> str:
            prompts = map(self.model.prompts.get, (*names, self.model.default_prompt_name))
            return next(filter(None, prompts), "")

        return self.recall(["prompt", *names], str, look_up)

    def _embed(self, texts: list[str], store: bool = True) -> Vectors:
        if not texts:
            return np.zeros((0, self._embed([""]).shape[1]), dtype=np.float32)
        with self._embedding:
            missing = [text for text in dict.fromkeys(texts) if text not in self._cache]
            if missing:
                self._cache.update(
                    zip(missing, (self._stored if store else self._encode)(missing), strict=True)
                )
            rows = np.stack([self._cache[text] for text in texts])
            for text in texts:
                self._cache.move_to_end(text)
            while len(self._cache) > CACHED_TEXTS:
                self._cache.popitem(last=False)
        return rows

    def _stored(self, texts: list[str]) -> list[Vectors]:
        if self._disk is None or self.revision is None:
            return self._encode(texts)
        keys = {text: self._key(["embedding", text]) for text in texts}
        stored = self._disk.get_derived(list(keys.values()))
        rows = {text: _unit_vector(stored.get(key)) for text, key in keys.items()}
        found = {text: row for text, row in rows.items() if row is not None}
        if missing := [text for text in texts if text not in found]:
            found.update(zip(missing, self._encode(missing), strict=True))
            self._disk.put_derived({keys[text]: found[text].tobytes() for text in missing})
        return [found[text] for text in texts]

    def _encode(self, texts: list[str]) -> list[Vectors]:
        with self.lock:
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


def _unit_vector(stored: bytes | None) -> Vectors | None:
    """None for a row that is missing or damaged."""
    if not stored or len(stored) % 4:
        return None
    row = np.frombuffer(stored, dtype=np.float32)
    return row if abs(row).max() <= 1.001 and abs(row @ row - 1) < 1e-3 else None


def _load(name: str, device: str | None) -> Any:
    if not name.strip():
        raise InputError(f"The encoder's name is empty. Try {DEFAULT_ENCODER}.")
    with _quietly():
        from sentence_transformers import SentenceTransformer

        # Hub kernels would be downloaded code, through which attribution may find no gradients.
        options: dict[str, Any] = {"device": "cpu", "model_kwargs": {"use_kernels": False}}
        try:
            try:
                model = SentenceTransformer(name, local_files_only=True, **options)
            except Exception:  # A missing or partial download fails in many ways.
                model = SentenceTransformer(name, **options)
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
        from kg_explain.runtime.matrices import accelerate

        accelerate(model.float().eval().requires_grad_(False), is_encoder=True)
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
