"""A built-in style of ONNX model as a PyTorch module, with the three ways of going back."""

from typing import Any, Literal

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from onnx_runtime import layer_names, run_tensors
from onnx_writer import Floats

Rule = Literal["gradient", "guided", "deconv"]


def with_backward_of(value: Tensor, stand_in: Tensor) -> Tensor:
    """`value` going forward; going back, whatever `stand_in` does."""
    return value.detach() + (stand_in - stand_in.detach())


def rectifying_backward(x: Tensor) -> Tensor:
    """The same values, through which only positive signals go back."""
    copy = x.clone()
    if copy.requires_grad:
        copy.register_hook(torch.relu)  # type: ignore[no-untyped-call]
    return copy


def local_contrast(x: Tensor) -> Tensor:
    windows = functional.pad(x, (1, 1, 1, 1)).unfold(2, 3, 1).unfold(3, 3, 1)
    return x / windows.var((4, 5), correction=0).clamp_min(1).sqrt()


def quick_contrast(x: Tensor) -> Tensor:
    """Less exact, but the form that PyTorch runs fastest."""
    mean, square = functional.avg_pool2d(x, 3, 1, 1), functional.avg_pool2d(x * x, 3, 1, 1)
    return x * (square - mean * mean).clamp_min(1).rsqrt()


class Layer(nn.Module):
    def __init__(
        self, node: onnx.NodeProto, constants: list[Tensor], rule: Rule, is_for_timing: bool
    ) -> None:
        super().__init__()
        self.kind, self.rule, self.is_for_timing = node.op_type, rule, is_for_timing
        self.settings: dict[str, Any] = {
            a.name: onnx.helper.get_attribute_value(a) for a in node.attribute
        }
        if self.kind == "Gemm" and not self.settings.get("transB"):
            constants = [constants[0].T.contiguous(), constants[1]]
        self.constants = nn.ParameterList(nn.Parameter(c, requires_grad=False) for c in constants)

    def forward(self, x: Tensor) -> Tensor:
        get = self.settings.get
        stride, pad = get("strides", 1), get("pads", [0, 0])[:2]
        match self.kind:
            case "Conv":
                weight, bias = self.constants
                return functional.conv2d(x, weight, bias, stride, pad, groups=get("group", 1))
            case "Gemm":
                weight, bias = self.constants
                return functional.linear(x, weight, bias)
            case "MaxPool":
                size, ceil = self.settings["kernel_shape"], bool(get("ceil_mode"))
                return torch.max_pool2d(x, size, stride, ceil_mode=ceil)
            case "Relu" if self.rule == "deconv":
                return with_backward_of(x.relu(), rectifying_backward(x))
            case "Relu":
                return rectifying_backward(x.relu()) if self.rule == "guided" else x.relu()
            case "LocalContrastNorm" if self.is_for_timing:
                return quick_contrast(x)
            case "LocalContrastNorm":
                y = local_contrast(x)
                return with_backward_of(y, x) if self.rule == "deconv" else y
            case "Flatten":
                return x.flatten(1)
            case "Softmax":
                return x.softmax(1)
        raise ValueError(f"no PyTorch form of {self.kind}")


def torch_network(
    model: onnx.ModelProto, example: Floats, rule: Rule = "gradient", is_for_timing: bool = False
) -> nn.Sequential:
    """Each layer is named after its tensor."""
    nodes = [node for node in model.graph.node if node.output[0] in layer_names(model)]
    stored = run_tensors(model, example, [name for node in nodes for name in node.input[1:]])
    net = nn.Sequential()
    for node in nodes:
        constants = [torch.tensor(np.asarray(stored[name])) for name in node.input[1:]]
        net.add_module(node.output[0], Layer(node, constants, rule, is_for_timing))
    return net


def up_to(net: nn.Sequential, name: str) -> nn.Sequential:
    names = [child for child, _ in net.named_children()]
    return nn.Sequential(*list(net)[: names.index(name) + 1])
