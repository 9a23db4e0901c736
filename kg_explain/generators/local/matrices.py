"""The fastest matrix product that this processor has, found by trying."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch.nn.functional import linear
from transformers.activations import NewGELUActivation

PACKED_BYTES = 2 * 2**30
"""Packing copies the weights, so larger models go without."""

_MARGIN = 1.15
_TRIALS = 9


def accelerate(network: Any) -> str:
    """Route the network's linear layers through oneDNN if that is faster, and name the choice."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child) is NewGELUActivation:  # The same formula in one kernel, not eight.
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
    if network.device.type != "cpu" or not onednn_is_faster(network.dtype):
        return "default"
    layers: list[Any] = [m for m in network.modules() if type(m) is torch.nn.Linear]
    layers = [m for m in layers if m.weight.dtype == network.dtype]
    # Packed weights pay off on products of a few rows, which an encoder never has.
    encoder = set(network.get_encoder().modules() if network.config.is_encoder_decoder else ())
    affordable = sum(m.weight.nbytes for m in layers if m not in encoder) <= PACKED_BYTES
    for layer in layers:
        if affordable and layer not in encoder:
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, 256)
            layer.forward = partial(_onednn, packed, layer.bias)
        else:
            layer.forward = partial(_unpacked, layer.weight, layer.bias)
    return "oneDNN"


@cache
def onednn_is_faster(dtype: torch.dtype) -> bool:
    """Time both products for about a millisecond each, several times over."""
    inputs = torch.linspace(-1, 1, 96 * 512).reshape(96, 512).to(dtype)
    weight = torch.linspace(-1, 1, 512 * 512).reshape(512, 512).to(dtype)
    threads = torch.get_num_threads()
    # On a busy machine threads wait for each other, but one thread's best time stays true.
    torch.set_num_threads(1)
    try:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 256)
        rivals = partial(linear, inputs, weight), partial(_onednn, packed, None, inputs)
        if not torch.allclose(rivals[0](), rivals[1](), rtol=1e-2, atol=1e-2):
            return False
        times = [[_seconds(rival) for rival in rivals] for _ in range(_TRIALS)]
    except (AttributeError, RuntimeError):  # This build or this processor has no such product.
        return False
    finally:
        torch.set_num_threads(threads)
    default, onednn = map(min, zip(*times, strict=True))
    return bool(onednn * _MARGIN < default)


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _onednn(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    if not inputs.numel():
        return inputs.new_empty(*inputs.shape[:-1], weight.shape[0])
    product: torch.Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return product


def _unpacked(
    weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor
) -> torch.Tensor:
    few_rows = inputs.numel() < 4 * inputs.shape[-1]
    return linear(inputs, weight, bias) if few_rows else _onednn(weight, bias, inputs)
