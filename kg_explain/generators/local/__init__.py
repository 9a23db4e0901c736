"""Hugging Face models that run in this process. Nothing heavy is imported until one is loaded."""

from typing import TYPE_CHECKING

from graph_store.memory import collector_paused
from kg_explain.runtime.checkpoint import Checkpoint

if TYPE_CHECKING:
    from kg_explain.generators.local.model import LocalModel

MAX_NEW_TOKENS = 32


def load_found(
    checkpoint: Checkpoint, dtype: str, device: str | None, max_new_tokens: int
) -> "LocalModel":
    """Load a model whose files have been found."""
    # The imports make many lasting objects, which the collector would walk again and again.
    with collector_paused():
        from kg_explain.generators.local.loading import load_checkpoint

        return load_checkpoint(checkpoint, dtype, device, max_new_tokens)
