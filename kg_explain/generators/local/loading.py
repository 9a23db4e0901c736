"""From a checkpoint to a working model: the device, the weights, and the engine that suits them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from graph_store.errors import InputError
from kg_explain.generators.local.batches import CausalBatches, EncoderDecoderBatches
from kg_explain.generators.local.codec import Codec
from kg_explain.generators.local.engine import Engine, first_line, quiet
from kg_explain.generators.local.model import LocalModel
from kg_explain.generators.local.tree import PrefixTree, serves_exactly
from kg_explain.runtime.checkpoint import Checkpoint
from kg_explain.runtime.matrices import accelerate

OWN_CODE = {"use_kernels": False}
"""On a GPU, transformers would otherwise download kernels from the hub, and run those."""
_NO_LIMIT = 10**8  # A tokenizer that states no length reports a far larger one.


def load_checkpoint(
    checkpoint: Checkpoint, dtype: str, device: str | None, max_new_tokens: int
) -> LocalModel:
    """Read the weights and the tokenizer. Code that comes with a model is never run."""
    place = choose_device(device)
    with quiet():
        try:
            network, tokenizer = _read(checkpoint, getattr(torch, dtype))
            network.to(place).eval().requires_grad_(False)
            codec = Codec(tokenizer, network)
        except InputError:
            raise
        except Exception as error:  # Damaged files fail in whichever library reads them.
            raise InputError(f"Cannot load {checkpoint.name}: {_cause(error)}") from error
        # Whatever sampling or penalties the authors chose, ours is plain greedy decoding.
        network.generation_config = transformers.GenerationConfig()
        window = _window(network.config, tokenizer, max_new_tokens)
        engine = _choose_engine(network, codec, max_new_tokens)
        matrices = accelerate(network)
    identity = checkpoint.identity(dtype, max_new_tokens)
    return LocalModel(identity, codec, engine, window, matrices)


def choose_device(device: str | None) -> torch.device:
    if device is None:
        found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        return torch.device(next((kind for kind in found if found[kind]), "cpu"))
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"The device {device!r} is not available. Leave it out to have one chosen."
        ) from error
    return torch.device(device)


def _read(checkpoint: Checkpoint, dtype: torch.dtype) -> tuple[Any, Any]:
    source = str(checkpoint.folder or checkpoint.name)
    options: dict[str, Any] = {"trust_remote_code": False}
    options |= (
        {"local_files_only": True} if checkpoint.folder else {"revision": checkpoint.revision}
    )
    config = transformers.AutoConfig.from_pretrained(source, **options)
    kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    with no_loading_bar():
        network, report = getattr(transformers, kind).from_pretrained(
            source, config=config, dtype=dtype, output_loading_info=True, **options, **OWN_CODE
        )
    if report["missing_keys"]:
        raise InputError(
            f"{checkpoint.name} lacks weights such as {min(report['missing_keys'])}, so it would "
            "answer at random. Choose a model trained to write text."
        )
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
    # Without its files a tokenizer still loads, knowing next to nothing but its special tokens.
    if tokenizer.vocab_size < len(tokenizer.all_special_ids) + 10:
        raise InputError(f"{checkpoint.name} has no tokenizer. Save one beside the weights.")
    return network, tokenizer


@contextmanager
def no_loading_bar() -> Iterator[None]:
    """Hide the bars of transformers, but not those of downloads."""

    def hidden(factory: Any, args: Any, options: dict[str, Any]) -> Any:
        return factory(*args, **{**options, "disable": True})

    before = transformers.logging.set_tqdm_hook(hidden)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        transformers.logging.set_tqdm_hook(before)


def _cause(error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return "it needs its own code, which is never run. Serve it and use --base-url."
    if "Unrecognized configuration class" in str(error):
        return "it does not turn text into text. Choose a causal or encoder-decoder model."
    return f"{first_line(error)}. Check its files, or choose another model."


def _window(config: Any, tokenizer: Any, max_new_tokens: int) -> int | None:
    positions = getattr(config.get_text_config(), "max_position_embeddings", None)
    stated = [n for n in (positions, tokenizer.model_max_length) if n and 0 < n < _NO_LIMIT]
    if not stated:
        return None
    window = int(stated[0]) - (0 if config.is_encoder_decoder else max_new_tokens)
    if window < 1:
        raise InputError(
            f"The model holds {stated[0]} tokens, which leaves no room for a prompt beside an "
            f"answer of {max_new_tokens}. Allow fewer new tokens."
        )
    return window


def _choose_engine(network: Any, codec: Codec, max_new_tokens: int) -> Engine:
    if network.config.is_encoder_decoder:
        return EncoderDecoderBatches(network, codec.stops, max_new_tokens, codec.opening)
    batches = CausalBatches(network, codec.stops, max_new_tokens)
    tree = PrefixTree(network, codec.stops, max_new_tokens)
    return tree if serves_exactly(tree, batches) else batches
