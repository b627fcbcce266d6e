"""ZFNet as it is trained: with batch norm and factored dense layers, which export folds away."""

from torch import Tensor, nn
from torch.nn import functional

from zfnet.stem import stride2_conv

PIXEL_MEAN = 115.0
PIXEL_DEVIATION = 58.0
# Without a gain the local deviation seldom passes 1, and LCN would do nothing.
LCN_GAIN = 4.0
RANK = 384


def max_pool(x: Tensor) -> Tensor:
    return functional.max_pool2d(x, 3, 2, ceil_mode=True)


def local_contrast(x: Tensor) -> Tensor:
    """x / max(1, deviation of the 3x3 window). One pass is exact enough for training."""
    mean = functional.avg_pool2d(x, 3, 1, 1)
    square = functional.avg_pool2d(x * x, 3, 1, 1)
    return x * (square - mean * mean).clamp_min(1).rsqrt()


class PooledBlock(nn.Module):
    """conv, ReLU, pool, LCN.

    The norm runs after the pool, on a quarter of the values. Its gain is kept positive, so it
    commutes with the maximum and still folds into the convolution.
    """

    def __init__(self, inputs: int, outputs: int, kernel: int, pad: int) -> None:
        super().__init__()
        self.pad = pad
        self.conv = nn.Conv2d(inputs, outputs, kernel, 2, pad, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        is_stem = self.conv.in_channels == 3
        x = stride2_conv(x, self.conv.weight, None, self.pad) if is_stem else self.conv(x)
        norm = self.norm
        x = functional.batch_norm(
            max_pool(x), norm.running_mean, norm.running_var, norm.weight.abs(), norm.bias,
            self.training,
        )  # fmt: skip
        return local_contrast(x.relu().float() * LCN_GAIN)


class ConvBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.norm(self.conv(x)))


class FactoredDense(nn.Module):
    """A dense layer of rank RANK, with batch norm and no activation."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(inputs, RANK, bias=False)
        self.widen = nn.Linear(RANK, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.norm(self.widen(self.narrow(x)))
        return result


class Student(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.block1 = PooledBlock(3, 96, kernel=7, pad=1)
        self.block2 = PooledBlock(96, 256, kernel=5, pad=0)
        self.block3 = ConvBlock(256, 384)
        self.block4 = ConvBlock(384, 384)
        self.block5 = ConvBlock(384, 256)
        self.fc6 = FactoredDense(9216, 4096)
        self.fc7 = FactoredDense(4096, 4096)
        self.fc8_narrow = nn.Linear(4096, RANK, bias=False)
        self.fc8_widen = nn.Linear(RANK, 1000)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and relu5, for RGB pixels in 0..255."""
        x = self.block2(self.block1((pixels - PIXEL_MEAN) / PIXEL_DEVIATION))
        relu5 = self.block5(self.block4(self.block3(x)))
        x = self.fc7(self.fc6(max_pool(relu5).flatten(1)).relu()).relu()
        return self.fc8_widen(self.fc8_narrow(x)), relu5


def hint_head() -> nn.Module:
    """Predicts the teacher's 512x7x7 features from relu5. Used in training only."""
    return nn.Sequential(ConvBlock(256, 512, stride=2), ConvBlock(512, 512), nn.Conv2d(512, 512, 1))
