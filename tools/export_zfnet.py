"""Turns a checkpoint of train_zfnet.py into the ONNX file, and scores that file."""

import argparse
from pathlib import Path

import numpy as np
import torch
from timm.data import ImageNetInfo
from torch import Tensor, nn
from torchvision.models import ResNet18_Weights

from onnx_runtime import accuracy
from onnx_writer import Card, Chain, Preprocessing
from zfnet.photos import SIDE, load_photos, read_list
from zfnet.student import LCN_GAIN, PIXEL_DEVIATION, PIXEL_MEAN, Student


def folded(
    weight: Tensor, norm: nn.BatchNorm1d | nn.BatchNorm2d, gain: Tensor, shift: Tensor
) -> tuple[Tensor, Tensor]:
    """The weight and bias of a layer with gain * normalised + shift built in."""
    assert norm.running_mean is not None and norm.running_var is not None
    scale = gain / (norm.running_var + norm.eps).sqrt()
    return weight * scale.view(-1, *[1] * (weight.ndim - 1)), shift - norm.running_mean * scale


def add_conv(chain: Chain, number: int, conv: nn.Conv2d, weight: Tensor, bias: Tensor) -> None:
    name = f"conv{number}"
    # conv1's filters are the ones that people look at, and are small: they stay in float32.
    stored = (
        chain.store(f"{name}.weight", weight.numpy())
        if number == 1
        else chain.store_int8(f"{name}.weight", weight.numpy(), axis=0)
    )
    chain.layer(
        "Conv",
        name,
        stored,
        chain.store(f"{name}.bias", bias.numpy()),
        kernel_shape=conv.kernel_size,
        strides=conv.stride,
        pads=[*conv.padding] * 2,
    )
    chain.layer("Relu", f"relu{number}")


def add_dense(chain: Chain, name: str, narrow: Tensor, widen: Tensor, bias: Tensor) -> None:
    factors = [
        chain.store_int8(f"{name}.{part}", weight.T.contiguous().numpy(), axis=1)
        for part, weight in (("narrow", narrow), ("widen", widen))
    ]
    weight = chain.derive("MatMul", factors, f"{name}.weight")
    chain.layer("Gemm", name, weight, chain.store(f"{name}.bias", bias.numpy()))


def as_chain(net: Student) -> Chain:
    chain = Chain((3, SIDE, SIDE))
    for number, pooled in enumerate((net.block1, net.block2), start=1):
        gain, shift = pooled.norm.weight.abs() * LCN_GAIN, pooled.norm.bias * LCN_GAIN
        add_conv(chain, number, pooled.conv, *folded(pooled.conv.weight, pooled.norm, gain, shift))
        chain.layer("MaxPool", f"pool{number}", kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
        chain.layer("LocalContrastNorm", f"lcn{number}")
    for number, plain in enumerate((net.block3, net.block4, net.block5), start=3):
        weight, bias = folded(plain.conv.weight, plain.norm, plain.norm.weight, plain.norm.bias)
        add_conv(chain, number, plain.conv, weight, bias)
    chain.layer("MaxPool", "pool5", kernel_shape=[3, 3], strides=[2, 2])
    chain.layer("Flatten", "flatten")
    for number, dense in enumerate((net.fc6, net.fc7), start=6):
        widen, bias = folded(dense.widen.weight, dense.norm, dense.norm.weight, dense.norm.bias)
        add_dense(chain, f"fc{number}", dense.narrow.weight, widen, bias)
        chain.layer("Relu", f"relu{number}")
    add_dense(chain, "fc8", net.fc8_narrow.weight, net.fc8_widen.weight, net.fc8_widen.bias)
    chain.layer("Softmax", "prob", axis=1)
    return chain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--evaluate", type=Path, required=True, help="list of `path, class`")
    parser.add_argument("--out", type=Path, default=Path("assets/models/zfnet.onnx"))
    arguments = parser.parse_args()

    net = Student().eval().requires_grad_(False)
    net.load_state_dict(torch.load(arguments.checkpoint))
    chain = as_chain(net)
    card = Card(
        title="ZFNet",
        preprocessing=Preprocessing("crop", [PIXEL_MEAN] * 3, [PIXEL_DEVIATION] * 3),
        labels=ResNet18_Weights.DEFAULT.meta["categories"],
        class_ids=list(ImageNetInfo().label_names()),
        training_data="Distilled from ResNet-18 and SqueezeNet 1.1 on 60,622 photos from "
        "ImageNet, Stanford Dogs and Caltech 101",
        licence="MIT; the training photos are under ImageNet's terms for research and education",
    )
    paths, labels = read_list(arguments.evaluate)
    inputs = (load_photos(paths).contiguous().float() - PIXEL_MEAN) / PIXEL_DEVIATION
    top1, top5 = accuracy(chain.model(card), inputs.numpy(), np.array(labels))
    card.accuracy = (
        f"{top1:.1%} top-1 and {top5:.1%} top-5 on {len(paths):,} ImageNet validation photos, "
        "which are easier than the whole set"
    )
    chain.save(card, arguments.out)
    print(f"{card.accuracy}; {arguments.out.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
