"""The teacher: ResNet-18 for accuracy, and SqueezeNet for smooth logits over unlikely classes."""

from pathlib import Path

import onnx
import torch
import torchvision
from safetensors.torch import load_file
from torch import Tensor, nn

from zfnet.stem import stride2_conv

# The two sets of logits differ in spread; these shares give both a like say.
RESNET_SHARE = 0.8
SQUEEZENET_SHARE = 0.4


def load_squeezenet(path: Path) -> nn.Module:
    """SqueezeNet 1.1 from an ONNX file, whose Conv nodes are in torchvision's order."""
    graph = onnx.load(path).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    arrays = [stored[name] for n in graph.node if n.op_type == "Conv" for name in n.input[1:]]
    net: nn.Module = torchvision.models.squeezenet1_1()
    names = list(net.state_dict())
    net.load_state_dict({k: torch.tensor(v) for k, v in zip(names, arrays, strict=True)})
    return net


class Teacher(nn.Module):
    rgb_mean: Tensor
    rgb_deviation: Tensor
    bgr_mean: Tensor

    def __init__(self, resnet: Path, squeezenet: Path) -> None:
        super().__init__()
        self.resnet = torchvision.models.resnet18()
        self.resnet.load_state_dict(load_file(resnet))
        squeeze = load_squeezenet(squeezenet)
        stem, *body = squeeze.get_submodule("features").children()
        assert isinstance(stem, nn.Conv2d)
        self.squeeze_stem = stem
        self.squeeze_body = nn.Sequential(*body, squeeze.get_submodule("classifier"), nn.Flatten())
        for name, values in {
            "rgb_mean": (123.675, 116.28, 103.53),
            "rgb_deviation": (58.395, 57.12, 57.375),
            "bgr_mean": (104.0, 117.0, 123.0),
        }.items():
            self.register_buffer(name, torch.tensor(values).view(1, 3, 1, 1))
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The joint logits and the ResNet's last features, for RGB pixels in 0..255."""
        pixels = pixels.to(self.rgb_mean.dtype)
        net, stem = self.resnet, self.squeeze_stem
        x = stride2_conv((pixels - self.rgb_mean) / self.rgb_deviation, net.conv1.weight, None, 3)
        x = net.maxpool(net.bn1(x).relu())
        features = net.layer4(net.layer3(net.layer2(net.layer1(x))))
        resnet_logits = net.fc(features.mean((2, 3))).float()
        x = stride2_conv(pixels.flip(1) - self.bgr_mean, stem.weight, stem.bias, 0)
        logits = RESNET_SHARE * resnet_logits + SQUEEZENET_SHARE * self.squeeze_body(x).float()
        return logits, features.float()
