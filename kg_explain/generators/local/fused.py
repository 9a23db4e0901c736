"""The forward pass of Llama and its kin, arranged for a CPU and for a tree of prompts.

The arithmetic is the network's own. Products are joined, take in the steps around them, and the
last layer finishes only the rows that are read. Loading checks the result against the network.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

from kg_explain.generators.local.blocks import Block, blocks_of
from kg_explain.generators.local.prefixes import PooledLayer, Prefixes
from kg_explain.runtime.matrices import Product, can_copy, linear_layers

_FAMILIES = ("llama", "mistral", "qwen2", "qwen3")
_PRODUCTS_IN_A_LAYER = 7
_HEAD_ROWS = 80
"""Larger logits would come from fresh pages each time, which costs more than computing them."""


def can_fuse(network: Any) -> bool:
    """Whether the network is of the right shape, place and precision, and small enough to copy."""
    config = network.config
    if config.model_type not in _FAMILIES or config.hidden_act != "silu":
        return False
    layers = linear_layers(network)
    return (
        (network.device.type, network.dtype) == ("cpu", torch.float32)
        and len(layers) == _PRODUCTS_IN_A_LAYER * config.num_hidden_layers + 1
        and can_copy(layers)
    )


class FusedPass:
    """Holds its own copy of the layers' weights. The embeddings and the head are the network's."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._layers = [_Layer(layer, network.config) for layer in network.model.layers]

    def logits(
        self,
        tokens: torch.Tensor,
        positions: torch.Tensor,
        allowed: torch.Tensor,
        prefixes: Prefixes,
        read: torch.Tensor,
    ) -> Iterable[torch.Tensor]:
        """Fill the slots that `prefixes` has prepared. The `read` rows' logits come in parts."""
        body = self._network.model
        states = body.embed_tokens(tokens)
        cos, sin = (turn[0, :, None] for turn in body.rotary_emb(states, positions[None]))
        blocks = blocks_of(allowed, prefixes.visible)
        for number, layer in enumerate(self._layers):
            mixed = layer.attend(states, cos, sin, prefixes.layer(number), blocks)
            if layer is self._layers[-1]:
                states, mixed = states[read], mixed[read]
            if len(states):
                states = layer.finish(states, mixed)
        parts = -(-len(states) // _HEAD_ROWS)
        return map(self._network.lm_head, body.norm(states).chunk(parts)) if parts else ()


class _Layer:
    def __init__(self, layer: Any, config: Any) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self._attention = attention
        self._heads = config.num_attention_heads, config.num_key_value_heads
        self._epsilon = config.rms_norm_eps
        parts = attention.q_proj, attention.k_proj, attention.v_proj
        self._project = _joined(parts, layer.input_layernorm.weight)
        self._gather = _joined([attention.o_proj])
        self._gate = _joined([mlp.gate_proj], layer.post_attention_layernorm.weight)
        self._up = _joined([mlp.up_proj], layer.post_attention_layernorm.weight)
        self._down = _joined([mlp.down_proj])

    def attend(
        self,
        states: torch.Tensor,
        cos: torch.Tensor,
        sin: torch.Tensor,
        pool: PooledLayer,
        blocks: Sequence[Block],
    ) -> torch.Tensor:
        """Store the rows' keys and values, and give what each row draws from those it sees."""
        attention, (asking, keyed) = self._attention, self._heads
        heads = self._project(self._normed(states)).view(len(states), -1, attention.head_dim)
        if hasattr(attention, "q_norm"):
            heads[:, :asking] = attention.q_norm(heads[:, :asking])
            heads[:, asking:-keyed] = attention.k_norm(heads[:, asking:-keyed])
        turned = _rotated(heads[:, :-keyed], cos, sin)
        pool.store(turned[:, asking:], heads[:, -keyed:])
        queries = turned[None, :, :asking].transpose(1, 2)
        mixed = [
            scaled_dot_product_attention(
                queries[:, :, block.rows],
                *pool.states_in(block.slots),
                block.mask,
                scale=attention.scaling,
                enable_gqa=True,
            ).transpose(1, 2)
            for block in blocks
        ]
        return torch.cat(mixed, 1).reshape(len(states), -1)

    def finish(self, states: torch.Tensor, mixed: torch.Tensor) -> torch.Tensor:
        """The layer's output, given its input and what attention drew."""
        states = self._gather.plus(mixed, states)
        normed = self._normed(states)
        return self._down.plus(self._up.times(normed, self._gate.silu(normed)), states)

    def _normed(self, states: torch.Tensor) -> torch.Tensor:
        length = torch.linalg.vector_norm(states, dim=1, keepdim=True)
        scale: torch.Tensor = length.square_().div_(states.shape[1]).add_(self._epsilon).rsqrt_()
        return states * scale


def _joined(layers: Sequence[Any], scales: torch.Tensor | None = None) -> Product:
    """One product for several layers of the same input, which `scales` multiplies first."""
    weight = torch.cat([layer.weight for layer in layers])
    bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])
    return Product(weight if scales is None else weight.mul_(scales), bias)


def _rotated(heads: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    half = heads.shape[-1] // 2
    turned = heads * cos
    turned[..., :half].addcmul_(heads[..., half:], sin[..., :half], value=-1)
    turned[..., half:].addcmul_(heads[..., :half], sin[..., half:])
    return turned
