"""Hugging Face models that run in this process. Nothing heavy is imported until one is loaded."""

from typing import TYPE_CHECKING

from graph_store.errors import InputError
from graph_store.memory import collector_paused
from kg_explain.runtime.checkpoint import Checkpoint, find_checkpoint

if TYPE_CHECKING:
    from kg_explain.generators.local.model import LocalModel

DTYPES = ("float32", "bfloat16")
MAX_NEW_TOKENS = 32


def load_local(
    name: str,
    *,
    dtype: str = "float32",
    device: str | None = None,
    max_new_tokens: int = MAX_NEW_TOKENS,
) -> "LocalModel":
    """Load a causal or encoder-decoder model by its hub name or folder."""
    if dtype not in DTYPES:
        raise InputError(f"The dtype {dtype!r} is not supported. Use {' or '.join(DTYPES)}.")
    if max_new_tokens < 1:
        raise InputError(f"An answer cannot fit in {max_new_tokens} tokens. Allow at least 1.")
    # Before torch is imported, so that a mistyped name is reported at once.
    return load_found(find_checkpoint(name), dtype, device, max_new_tokens)


def load_found(
    checkpoint: Checkpoint, dtype: str, device: str | None, max_new_tokens: int
) -> "LocalModel":
    """Load a model whose files have been found."""
    # The imports make many lasting objects, which the collector would walk again and again.
    with collector_paused():
        from kg_explain.generators.local.loading import load_checkpoint

        return load_checkpoint(checkpoint, dtype, device, max_new_tokens)
