"""Where a model looks while it answers: a cheap order for searches, and no evidence of cause."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from graph_store.errors import InputError
from kg_explain.generators.local.codec import Codec
from kg_explain.generators.local.engine import Request

_UNAVAILABLE = "This model gives no attention over its prompt. Order by relevance instead."


def attention_by_span(
    network: Any, codec: Codec, request: Request, rendered: str, spans: Sequence[str]
) -> list[float]:
    """Sum the attention from the places that write the answer onto each span's tokens."""
    if not codec.tokenizer.is_fast:
        raise InputError(_UNAVAILABLE)
    held = tokens_by_span(codec, rendered, spans)
    weights = _attention_by_token(network, codec, request)
    return [sum((weights[token] for token in tokens), 0.0) for tokens in held]


def tokens_by_span(codec: Codec, rendered: str, spans: Sequence[str]) -> list[list[int]]:
    """The positions of each span's tokens. Needs a fast tokenizer."""
    places = _locate(rendered, [codec.defuse(span) for span in spans])
    # A token's last character decides, since many begin with the space before their word.
    lasts = [end - 1 for _, end in codec.offsets(rendered)]
    return [[at for at, last in enumerate(lasts) if last in place] for place in places]


def _locate(rendered: str, spans: Sequence[str]) -> list[range]:
    places, cursor = [], 0
    for span in spans:
        start = rendered.find(span, cursor)
        start = start if start >= 0 else rendered.find(span.strip())
        if start < 0:
            raise InputError(f"The prompt does not hold {span[:60]!r}. Give its exact text.")
        cursor = start + len(span)
        places.append(range(start, cursor))
    return places


def _attention_by_token(network: Any, codec: Codec, request: Request) -> list[float]:
    def batch(ids: Sequence[int]) -> torch.Tensor:
        return torch.tensor([ids], device=network.device)

    # The prompt is read first, without weights, which would take memory by its length squared.
    prompt, written = request.prompt, request.answer[:-1]
    if network.config.is_encoder_decoder:
        encoded = network.get_encoder()(input_ids=batch(prompt))
        inputs = {"encoder_outputs": encoded, "decoder_input_ids": batch(codec.opening + written)}
        field, width = "cross_attentions", len(prompt)
    else:
        out = network.base_model(input_ids=batch(prompt[:-1]), use_cache=True) if prompt[1:] else {}
        cache = out.get("cache")
        inputs = {"cache": cache, "input_ids": batch(prompt[-1:] + written)}
        field, width = "attentions", len(prompt) + len(written)
    with _eager(network):
        layers = getattr(network(**inputs, output_attentions=True), field, None)
    if not layers:
        raise InputError(_UNAVAILABLE)
    total = torch.zeros(width)
    for layer in layers:
        # A layer with a sliding window has columns for the latest tokens only.
        total[width - layer.shape[-1] :] += layer.float().sum((0, 1, 2)).cpu()
    return total[: len(prompt)].tolist()


@contextmanager
def _eager(network: Any) -> Iterator[None]:
    """Fused attention returns no weights. Parts of a network may hold their own config."""
    configs = [m.config for m in network.modules() if hasattr(m, "set_attn_implementation")]
    before = [config._attn_implementation for config in configs]
    for config in configs:
        config._attn_implementation = "eager"
    try:
        yield
    finally:
        for config, implementation in zip(configs, before, strict=True):
            config._attn_implementation = implementation
