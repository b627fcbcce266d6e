"""Writes lenet-simard and lenet-residual with blank weights, for `convscope --train` to fill."""

import argparse
from pathlib import Path

import numpy as np

from onnx_writer import Card, Chain, Preprocessing


def blank(chain: Chain, layer: str, *shape: int) -> tuple[str, str]:
    return (
        chain.store(f"{layer}.weight", np.zeros(shape, np.float32)),
        chain.store(f"{layer}.bias", np.zeros(shape[0], np.float32)),
    )


def convolve(chain: Chain, name: str, shape: tuple[int, ...], stride: int, groups: int = 1) -> None:
    chain.layer("Conv", name, *blank(chain, name, *shape), strides=[stride] * 2, group=groups)


def simard() -> Chain:
    chain = Chain((1, 29, 29))

    def squash(name: str) -> None:
        chain.layer("ScaledTanh", name, alpha=1.7159, beta=2 / 3)

    convolve(chain, "conv1", (6, 1, 5, 5), 2)
    squash("tanh1")
    convolve(chain, "conv2", (50, 6, 5, 5), 2)
    squash("tanh2")
    chain.layer("Flatten", "flatten")
    chain.layer("Gemm", "fc3", *blank(chain, "fc3", 100, 1250), transB=1)
    squash("tanh3")
    chain.layer("Gemm", "fc4", *blank(chain, "fc4", 10, 100), transB=1)
    squash("out")
    return chain


def residual() -> Chain:
    chain = Chain((1, 28, 28))
    convolve(chain, "c1", (6, 1, 5, 5), 1)
    chain.layer("Sigmoid", "s1")
    convolve(chain, "c2", (6, 1, 2, 2), 2, groups=6)
    chain.layer("Sigmoid", "s2")
    convolve(chain, "c3", (6, 1, 2, 2), 2, groups=6)
    # One kernel and one bias, copied for each channel.
    shared = [
        chain.derive("Expand", [name, chain.store(f"{name}.shape", np.array(shape))], f"{name}.all")
        for name, shape in zip(blank(chain, "r", 1, 1, 4, 4), ([6, 1, 4, 4], [6]), strict=True)
    ]
    chain.layer("Add", "sum", chain.derive("Conv", ["c1", *shared], "r", strides=[4, 4], group=6))
    chain.layer("Sigmoid", "s3")
    chain.layer("Flatten", "flatten")
    chain.layer("Gemm", "fc", *blank(chain, "fc", 10, 216), transB=1)
    chain.layer("Sigmoid", "out")
    return chain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, title, chain, steps in (
        ("lenet-simard", "Simard's LeNet", simard(), Preprocessing("digit", [128], [-128])),
        ("lenet-residual", "Residual LeNet", residual(), Preprocessing("digit", [0], [255])),
    ):
        labels = [str(digit) for digit in range(10)]
        card = Card(title, steps, labels, training_data="", licence="MIT", output="scores")
        chain.save(card, folder / f"{name}.onnx")


if __name__ == "__main__":
    main()
