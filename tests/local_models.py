"""A local model of its own for each test: the product shares the one that it loaded last."""

from kg_explain.generators.local import MAX_NEW_TOKENS, load_found
from kg_explain.runtime.checkpoint import find_checkpoint


def load_local(name, *, dtype="float32", device=None, max_new_tokens=MAX_NEW_TOKENS):
    return load_found(find_checkpoint(name), dtype, device, max_new_tokens)
