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


class Layer(nn.Module):
    def __init__(self, node: onnx.NodeProto, constants: list[Tensor], rule: Rule) -> None:
        super().__init__()
        self.kind, self.constants, self.rule = node.op_type, constants, rule
        self.settings: dict[str, Any] = {
            a.name: onnx.helper.get_attribute_value(a) for a in node.attribute
        }

    def forward(self, x: Tensor) -> Tensor:
        get = self.settings.get
        stride, pad = get("strides", 1), get("pads", [0, 0])[:2]
        match self.kind:
            case "Conv":
                weight, bias = self.constants
                return functional.conv2d(x, weight, bias, stride, pad, groups=get("group", 1))
            case "Gemm":
                weight, bias = self.constants
                return x @ (weight.T if get("transB") else weight) + bias
            case "MaxPool":
                size, ceil = self.settings["kernel_shape"], bool(get("ceil_mode"))
                return torch.max_pool2d(x, size, stride, ceil_mode=ceil)
            case "Relu" if self.rule == "deconv":
                return with_backward_of(x.relu(), rectifying_backward(x))
            case "Relu":
                return rectifying_backward(x.relu()) if self.rule == "guided" else x.relu()
            case "LocalContrastNorm":
                y = local_contrast(x)
                return with_backward_of(y, x) if self.rule == "deconv" else y
            case "Flatten":
                return x.flatten(1)
            case "Softmax":
                return x.softmax(1)
        raise ValueError(f"no PyTorch form of {self.kind}")


def torch_network(
    model: onnx.ModelProto, example: Floats, rule: Rule = "gradient"
) -> nn.Sequential:
    """Each layer is named after its tensor."""
    nodes = [node for node in model.graph.node if node.output[0] in layer_names(model)]
    stored = run_tensors(model, example, [name for node in nodes for name in node.input[1:]])
    net = nn.Sequential()
    for node in nodes:
        constants = [torch.tensor(np.asarray(stored[name])) for name in node.input[1:]]
        net.add_module(node.output[0], Layer(node, constants, rule))
    return net


def up_to(net: nn.Sequential, name: str) -> nn.Sequential:
    names = [child for child, _ in net.named_children()]
    return nn.Sequential(*list(net)[: names.index(name) + 1])
