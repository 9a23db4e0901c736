"""The fastest matrix product that this processor has, found by trying."""

import time
from collections.abc import Callable
from functools import cache, partial
from statistics import geometric_mean
from typing import Any

import torch
from torch.nn.functional import linear
from transformers.activations import NewGELUActivation

PACKED_BYTES = 2 * 2**30
"""Packing copies the weights, so larger models go without."""

_MARGIN = 1.1
_TRIALS = 9
_PROBED_ROWS = (96, 8)


def accelerate(network: Any, *, is_encoder: bool = False) -> str:
    """Route the network's linear layers through oneDNN if that is faster, and name the choice."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child) is NewGELUActivation:  # The same formula in one kernel, not eight.
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
    dtype = next(network.parameters()).dtype if is_encoder else network.dtype
    if network.device.type != "cpu" or not onednn_is_faster(dtype):
        return "default"
    every = (m for m in network.modules() if type(m) is torch.nn.Linear)
    layers: list[Any] = [layer for layer in every if layer.weight.dtype == dtype]
    # Packed weights pay off on products of a few rows, which an encoder never has.
    spared = set(layers if is_encoder else ())
    if not is_encoder and network.config.is_encoder_decoder:
        spared = set(network.get_encoder().modules())
    affordable = sum(layer.weight.nbytes for layer in layers if layer not in spared) <= PACKED_BYTES
    for layer in layers:
        if affordable and layer not in spared:
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, 256)
            layer.forward = partial(_packed, packed, layer.weight, layer.bias)
        else:
            layer.forward = partial(_unpacked, layer.weight, layer.bias)
    return "oneDNN"


@cache
def onednn_is_faster(dtype: torch.dtype) -> bool:
    """Time both products, as for reading a prompt and as for writing an answer."""
    try:
        # On a busy machine threads wait for each other, but one thread's best time stays true.
        gain = _gain_on(1, dtype)
        if 1 / _MARGIN < gain <= _MARGIN:  # A tie: oneDNN may still share its work better.
            gain = _gain_on(torch.get_num_threads(), dtype)
    except (AttributeError, RuntimeError):  # This build or this processor has no such product.
        return False
    return gain > _MARGIN


def _gain_on(threads: int, dtype: torch.dtype) -> float:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        return geometric_mean(_gain(rows, dtype) for rows in _PROBED_ROWS)
    finally:
        torch.set_num_threads(before)


def _gain(rows: int, dtype: torch.dtype) -> float:
    inputs = torch.linspace(-1, 1, rows * 512).reshape(rows, 512).to(dtype)
    weight = torch.linspace(-1, 1, 1024 * 512).reshape(1024, 512).to(dtype)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 256)
    rivals = partial(linear, inputs, weight), partial(_onednn, packed, None, inputs)
    if not torch.allclose(rivals[0](), rivals[1](), rtol=1e-2, atol=1e-2):
        raise RuntimeError("the products differ")
    times = [[_seconds(rival) for rival in rivals] for _ in range(_TRIALS)]
    default, onednn = map(min, zip(*times, strict=True))
    return float(default / onednn)


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _onednn(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    if not inputs.numel():
        return inputs.new_empty(*inputs.shape[:-1], weight.shape[0])
    product: torch.Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return product


class _Differentiable(torch.autograd.Function):
    """oneDNN's product has no derivative of its own. Only the inputs need one."""

    @staticmethod
    def forward(
        context: Any,
        packed: torch.Tensor,
        weight: torch.Tensor,
        bias: torch.Tensor | None,
        inputs: torch.Tensor,
    ) -> torch.Tensor:
        context.weight = weight
        return _onednn(packed, bias, inputs)

    @staticmethod
    def backward(context: Any, *slopes: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, None, None, _onednn(context.weight.t(), None, slopes[0])


def _packed(
    packed: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor
) -> torch.Tensor:
    if not inputs.requires_grad:
        return _onednn(packed, bias, inputs)
    product: torch.Tensor = _Differentiable.apply(packed, weight, bias, inputs)
    return product


def _unpacked(
    weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor
) -> torch.Tensor:
    few_rows = inputs.numel() < 4 * inputs.shape[-1]
    return linear(inputs, weight, bias) if few_rows else _packed(weight, weight, bias, inputs)
