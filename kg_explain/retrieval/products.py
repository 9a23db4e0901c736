"""oneDNN's matrix product for the encoder's frozen layers, forward and backward.

On some processors it runs at over twice the speed of PyTorch's default, but it has no gradient.
"""

from functools import partial
from typing import Any

import torch

from kg_explain.runtime.matrices import onednn_is_faster


def use_fastest_products(model: Any) -> None:
    """Route the linear layers through oneDNN, where that is faster."""
    if model.device.type == "cpu" and onednn_is_faster(torch.float32):
        for layer in model.modules():
            if type(layer) is torch.nn.Linear:
                layer.forward = partial(_FrozenLinear.apply, layer.weight, layer.bias)  # type: ignore[method-assign]


class _FrozenLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: torch.Tensor, bias: Any, inputs: torch.Tensor) -> Any:
        ctx.weight = weight
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        onward, weight = gradients[0].contiguous(), ctx.weight.T.contiguous()
        return None, None, torch.ops.mkldnn._linear_pointwise(onward, weight, None, "none", [], "")
