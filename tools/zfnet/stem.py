"""A faster form of the first convolution, shared by the student and its teachers."""

import torch
from torch import Tensor
from torch.nn import functional


def stride2_conv(photos: Tensor, weight: Tensor, bias: Tensor | None, pad: int) -> Tensor:
    """conv2d(stride=2) over RGB with an odd kernel, as a stride-1 convolution of 2x2 blocks.

    Tensor cores want channels in eights: three channels become twelve, padded to sixteen.
    """

    def blocks(x: Tensor) -> Tensor:
        padded = functional.pad(functional.pixel_unshuffle(x, 2), (0, 0, 0, 0, 0, 4))
        return padded.contiguous(memory_format=torch.channels_last)

    even_kernel = functional.pad(weight, (0, 1, 0, 1))
    return functional.conv2d(blocks(functional.pad(photos, (pad,) * 4)), blocks(even_kernel), bias)
