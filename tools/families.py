"""The families of CNN that convscope opens, at full size and as miniatures of their own blocks."""

from collections.abc import Callable
from functools import partial

import torch
from torch import nn
from torchvision import models
from torchvision.models import convnext, densenet, efficientnet, mobilenetv2, mobilenetv3, resnet
from torchvision.models.googlenet import Inception
from torchvision.models.shufflenetv2 import InvertedResidual as ShuffleUnit
from torchvision.models.squeezenet import Fire

Family = Callable[[], nn.Module]


class UNet(nn.Module):
    """One level goes up by a transposed convolution, and the others by interpolation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.top = self.block(3, width, nn.BatchNorm2d)
        self.middle = self.block(width, 2 * width, partial(nn.InstanceNorm2d, affine=True))
        self.bottom = self.block(2 * width, 2 * width, partial(nn.GroupNorm, 2), dilation=2)
        self.spread = nn.ConvTranspose2d(2 * width, width, 3, 2, 1, output_padding=1)
        self.joined = self.block(3 * width, width, nn.BatchNorm2d)
        self.head = nn.Conv2d(2 * width, 3, 1)

    @staticmethod
    def block(
        inputs: int, outputs: int, norm: Callable[[int], nn.Module], dilation: int = 1
    ) -> nn.Module:
        conv = nn.Conv2d(inputs, outputs, 3, 1, dilation, dilation, padding_mode="reflect")
        return nn.Sequential(conv, norm(outputs), nn.LeakyReLU(0.1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        top = self.top(x)
        middle = self.middle(nn.functional.max_pool2d(top, 2))
        bottom = self.bottom(nn.functional.avg_pool2d(middle, 2))
        joined = self.joined(torch.cat([middle, self.spread(bottom)], 1))
        larger = nn.functional.interpolate(joined, size=top.shape[2:], mode="bilinear")
        return torch.sigmoid(self.head(torch.cat([top, larger], 1)))


def lenet() -> nn.Module:
    def stage(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 5), nn.Tanh(), nn.AvgPool2d(2)]

    head = [nn.Flatten(), nn.LazyLinear(10), nn.LogSoftmax(1)]
    return nn.Sequential(*stage(3, 4), *stage(4, 6), *head)


def zfnet512() -> nn.Module:
    layers: list[nn.Module] = []
    for conv in nn.Conv2d(3, 96, 7, 2), nn.Conv2d(96, 256, 5, 2):
        layers += [conv, nn.ReLU(), nn.LocalResponseNorm(5, 5e-4, 0.75, 2), nn.MaxPool2d(3, 2)]
    for inputs in 256, 512, 512:
        layers += [nn.Conv2d(inputs, 512, 3, padding=1), nn.ReLU()]
    layers += [nn.MaxPool2d(2, 2), nn.Flatten(), nn.LazyLinear(4096), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(4096, 1024), nn.ReLU(), nn.Linear(1024, 1000))


FULL_SIZE: dict[str, Family] = {
    "lenet": lenet,
    "alexnet": models.alexnet,
    "zfnet512": zfnet512,
    "vgg": models.vgg11_bn,
    "googlenet": partial(models.googlenet, init_weights=True, transform_input=True),
    "resnet": models.resnet50,
    "densenet": models.densenet121,
    "squeezenet": models.squeezenet1_1,
    "shufflenet": models.shufflenet_v2_x1_0,
    "mobilenet_v2": models.mobilenet_v2,
    "mobilenet_v3": models.mobilenet_v3_large,
    "efficientnet": models.efficientnet_b0,
    "convnext": models.convnext_tiny,
    "unet": partial(UNet, 32),
}


def around(*blocks: nn.Module) -> nn.Module:
    """Blocks that start from 8 channels, between a stem and a head."""
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.LazyLinear(5)]
    return nn.Sequential(nn.Conv2d(3, 8, 3, 3, 1), nn.ReLU(), *blocks, *head)


def small_resnet() -> nn.Module:
    shortcut = nn.Sequential(nn.Conv2d(8, 12, 1, 2), nn.BatchNorm2d(12))
    return around(resnet.BasicBlock(8, 8), resnet.BasicBlock(8, 12, 2, shortcut))


def small_mobilenet() -> nn.Module:
    settings = mobilenetv3.InvertedResidualConfig(8, 5, 16, 8, True, "HS", 2, 1, 1.0)
    return around(
        mobilenetv2.InvertedResidual(8, 8, 1, 2),
        mobilenetv3.InvertedResidual(settings, nn.BatchNorm2d),
    )


def small_efficientnet() -> nn.Module:
    settings = efficientnet.MBConvConfig(2, 3, 1, 8, 8, 1)
    return around(efficientnet.MBConv(settings, 0.0, nn.BatchNorm2d))


class Transformer(nn.Module):
    """A class token, fused attention with a mask, and an einsum."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, 8, 4, 4)
        self.token = nn.Parameter(torch.randn(1, 1, 8))
        self.norm = nn.LayerNorm(8)
        self.qkv = nn.Linear(8, 24)
        self.mix = nn.Parameter(torch.randn(8, 5))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        patches = self.patches(x).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.token.expand(len(x), -1, -1), patches], 1)
        q, k, v = self.qkv(self.norm(tokens)).reshape(len(x), 36, 3, 2, 4).permute(2, 0, 3, 1, 4)
        mask = torch.ones(36, 36).triu(-20) > 0
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, mask)
        tokens = tokens + mixed.transpose(1, 2).flatten(2)
        return torch.einsum("bc,ck->bk", tokens[:, 0], self.mix)


class Sampler(nn.Module):
    """Looks where it chooses to, as deformable attention and a detector's top-k do."""

    def __init__(self) -> None:
        super().__init__()
        self.maps = nn.Conv2d(3, 4, 3, 2)
        self.places = nn.Conv2d(4, 2, 3, 2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        maps = self.maps(x)
        grid = 1.1 * self.places(maps).tanh().permute(0, 2, 3, 1)
        seen = nn.functional.grid_sample(maps, grid, align_corners=False).flatten(2)
        best = seen.topk(5).values.cumsum(2)
        return torch.where(best > 1, best, 0.5 * best).flatten(1)


class Volume(nn.Module):
    """Takes the picture's channels for slices."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.ConvTranspose3d(1, 3, (3, 2, 2), (2, 1, 1)),
            nn.Conv3d(3, 4, 3, (1, 2, 2), 1),
            nn.InstanceNorm3d(4, affine=True),
            nn.MaxPool3d(2),
            nn.Upsample(scale_factor=2, mode="trilinear"),
            nn.Conv3d(4, 2, 2, dilation=2, groups=2),
            nn.AvgPool3d((2, 4, 5)),
            nn.Flatten(),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        scores: torch.Tensor = self.layers(x[:, None])
        return scores


MINIATURES: dict[str, Family] = {
    "lenet": lenet,
    "alexnet": lambda: around(nn.LocalResponseNorm(3, 0.5), nn.Conv2d(8, 6, 3, groups=2)),
    "googlenet": lambda: around(Inception(8, 3, 2, 4, 2, 2, 3), Fire(12, 3, 4, 4)),
    "resnet": small_resnet,
    "densenet": lambda: around(densenet._DenseBlock(2, 8, 1, 3, 0), densenet._Transition(14, 6)),
    "shufflenet": lambda: around(ShuffleUnit(8, 12, 2), ShuffleUnit(12, 12, 1)),
    "mobilenet": small_mobilenet,
    "efficientnet": small_efficientnet,
    "convnext": lambda: around(convnext.CNBlock(8, 0.5, 0.0), convnext.LayerNorm2d(8)),
    "unet": partial(UNet, 2),
    "transformer": Transformer,
    "sampler": Sampler,
    "volume": Volume,
}


def build(family: Family, example: torch.Tensor, inputs: int = 1, damping: float = 1) -> nn.Module:
    """With random weights, and batch norms that have seen inputs like `example`."""
    torch.manual_seed(0)
    network = family()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None
            nn.init.uniform_(layer.weight, 0.5, 1.5)
            nn.init.normal_(layer.bias, 0, 0.2)
    # Only the batch norms learn: in training mode a detector would want targets.
    for layer in network.modules():
        layer.training = isinstance(layer, nn.modules.batchnorm._BatchNorm)
    with torch.no_grad():
        network(*[torch.cat([example, example.flip(-1), example.flip(-2)])] * inputs)
    # A deep random network magnifies rounding errors, unless each layer shrinks its input a little.
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d) and layer.running_var is not None:
            layer.running_var *= damping
    return network.eval()
