"""Times an epoch of lenet5 on MNIST beside eager PyTorch, in one run on this machine.

Both sides use Adam at batch 128, in float32, with all the digits already on the device.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from torch.nn import functional

from train_lenet5 import BATCH, lenet5, read_mnist

EPOCHS = 4  # The first warms up, and is not counted.
RATE = 0.003


def pytorch_run(mnist: Path, device: str) -> tuple[list[float], float]:
    """Each epoch's seconds, and the last test accuracy."""
    digits, labels = (part.to(device) for part in read_mnist(mnist, "train"))
    torch.manual_seed(1)
    torch.backends.cudnn.benchmark = True
    network = lenet5().to(device)
    optimiser = torch.optim.Adam(network.parameters(), RATE, fused=True)
    seconds = []
    for _ in range(EPOCHS):
        start = time.perf_counter()
        for batch in torch.randperm(len(labels), device=device).chunk(-(-len(labels) // BATCH)):
            optimiser.zero_grad()
            loss = functional.cross_entropy(network(digits[batch]), labels[batch])
            torch.autograd.backward(loss)
            optimiser.step()
        loss.item()  # Waits for the device.
        seconds.append(time.perf_counter() - start)
    digits, labels = (part.to(device) for part in read_mnist(mnist, "t10k"))
    return seconds, float((network(digits).argmax(1) == labels).float().mean())


def our_run(program: Path, mnist: Path, device: str) -> tuple[list[float], float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "--train", mnist, "--model", "lenet5", "--device", device, "--json"]
        command += ["--epochs", EPOCHS, "--rate", RATE, "--out", Path(folder) / "trained.onnx"]
        output = subprocess.check_output([str(word) for word in command], text=True)
    epochs = [json.loads(line) for line in output.splitlines()]
    return [epoch["seconds"] for epoch in epochs], epochs[-1]["test_accuracy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="the folder of its gzipped IDX files")
    parser.add_argument("--device", choices=["cpu", "cuda"], required=True)
    parser.add_argument("--program", type=Path, default=Path("build/convscope"))
    arguments = parser.parse_args()
    runs = {
        "convscope": our_run(arguments.program, arguments.mnist, arguments.device),
        f"PyTorch {torch.__version__}": pytorch_run(arguments.mnist, arguments.device),
    }
    medians = [statistics.median(seconds[1:]) for seconds, _ in runs.values()]
    for (name, (_, accuracy)), median in zip(runs.items(), medians, strict=True):
        print(f"{name}: {median:.3f} s an epoch; {accuracy:.2%} after {EPOCHS}")
    print(f"Ratio: {medians[1] / medians[0]:.2f}")


if __name__ == "__main__":
    main()
