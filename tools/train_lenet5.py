"""Trains LeNet-5 on MNIST and writes it as ONNX. Takes a few minutes on a CPU."""

import argparse
import gzip
from collections import OrderedDict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onnx_runtime import accuracy
from onnx_writer import Card, Chain, Preprocessing

BATCH = 128


def read_mnist(folder: Path, part: str) -> tuple[Tensor, Tensor]:
    def read(name: str, header_bytes: int) -> Tensor:
        data = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(data, np.uint8, offset=header_bytes))

    return read("images-idx3", 16).view(-1, 1, 28, 28) / 255, read("labels-idx1", 8).long()


def lenet5() -> nn.Sequential:
    layers: dict[str, nn.Module] = {
        "conv1": nn.Conv2d(1, 6, 5, padding=2),
        "relu1": nn.ReLU(),
        "pool1": nn.MaxPool2d(2),
        "conv2": nn.Conv2d(6, 16, 5),
        "relu2": nn.ReLU(),
        "pool2": nn.MaxPool2d(2),
        "flatten": nn.Flatten(),
        "fc3": nn.Linear(400, 120),
        "relu3": nn.ReLU(),
        "fc4": nn.Linear(120, 84),
        "relu4": nn.ReLU(),
        "fc5": nn.Linear(84, 10),
    }
    return nn.Sequential(OrderedDict(layers))


def distort(digits: Tensor) -> Tensor:
    """A small random turn, stretch, shear and shift for each digit."""
    spread = torch.tensor([[0.12, 0.2, 0.12], [0.2, 0.12, 0.12]])
    affine = torch.eye(2, 3) + (torch.rand(len(digits), 2, 3) * 2 - 1) * spread
    grid = functional.affine_grid(affine, list(digits.shape), align_corners=False)
    return functional.grid_sample(digits, grid, align_corners=False)


def train(net: nn.Module, digits: Tensor, labels: Tensor, epochs: int) -> None:
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05)
    steps = epochs * -(-len(digits) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
    for epoch in range(epochs):
        losses = []
        for chosen in torch.split(torch.randperm(len(digits)), BATCH):
            loss = functional.cross_entropy(net(distort(digits[chosen])), labels[chosen])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.4f}", flush=True)


def as_chain(net: nn.Sequential) -> Chain:
    chain = Chain((1, 28, 28))
    for name, layer in net.named_children():
        stored = [
            chain.store(f"{name}.{kind}", values.detach().numpy())
            for kind, values in layer.named_parameters()
        ]
        if isinstance(layer, nn.Conv2d):
            chain.layer("Conv", name, *stored, kernel_shape=[5, 5], pads=[*layer.padding] * 2)
        elif isinstance(layer, nn.Linear):
            chain.layer("Gemm", name, *stored, transB=1)
        elif isinstance(layer, nn.MaxPool2d):
            chain.layer("MaxPool", name, kernel_shape=[2, 2], strides=[2, 2])
        else:
            chain.layer("Relu" if isinstance(layer, nn.ReLU) else "Flatten", name)
    chain.layer("Softmax", "prob", axis=1)
    return chain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="folder of the four gzipped IDX files")
    parser.add_argument("--out", type=Path, default=Path("assets/models/lenet5.onnx"))
    parser.add_argument("--epochs", type=int, default=25)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    net = lenet5()
    train(net, *read_mnist(arguments.mnist, "train"), arguments.epochs)
    chain = as_chain(net)
    card = Card(
        title="LeNet-5",
        preprocessing=Preprocessing("digit", [0], [255]),
        labels=[str(digit) for digit in range(10)],
        training_data="MNIST's 60,000 training digits (LeCun, Cortes and Burges)",
        licence="MIT",
    )
    digits, labels = read_mnist(arguments.mnist, "t10k")
    top1, _ = accuracy(chain.model(card), digits.numpy(), labels.numpy())
    card.accuracy = f"{top1:.2%} on MNIST's 10,000 test digits"
    chain.save(card, arguments.out)
    print(card.accuracy)


if __name__ == "__main__":
    main()
