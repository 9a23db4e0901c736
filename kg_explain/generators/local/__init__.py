"""Hugging Face models that run in this process. Nothing heavy is imported until one is loaded."""

import gc
from typing import TYPE_CHECKING

from graph_store.errors import InputError

if TYPE_CHECKING:
    from kg_explain.generators.local.model import LocalModel

DTYPES = ("float32", "bfloat16")


def load_local(
    name: str, *, dtype: str = "float32", device: str | None = None, max_new_tokens: int = 32
) -> "LocalModel":
    """Load a causal or encoder-decoder model by its hub name or folder."""
    if dtype not in DTYPES:
        raise InputError(f"The dtype {dtype!r} is not supported. Use {' or '.join(DTYPES)}.")
    if max_new_tokens < 1:
        raise InputError(f"An answer cannot fit in {max_new_tokens} tokens. Allow at least 1.")
    from kg_explain.generators.local.checkpoint import find_checkpoint

    # Before torch is imported, so that a mistyped name is reported at once.
    checkpoint = find_checkpoint(name)
    # The imports make many lasting objects, which the collector would walk again and again.
    collecting = gc.isenabled()
    gc.disable()
    try:
        from kg_explain.generators.local.loading import load_checkpoint

        return load_checkpoint(checkpoint, dtype, device, max_new_tokens)
    finally:
        if collecting:
            gc.enable()
